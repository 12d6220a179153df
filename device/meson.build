# nvcc runs through custom targets: Meson's own CUDA support misses changes to headers.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()
if not have_cuda
  library_sources += files('absent.c')
  subdir_done()
endif

cuda_root = import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()) / '..'
library_deps += [
  cc.find_library('cudart_static', dirs: [cuda_root / 'lib64', cuda_root / 'lib'], static: true),
  cc.find_library('stdc++'),
  cc.find_library('dl'),
  cc.find_library('rt'),
]

# A toolkit refuses host compilers that are newer than itself, as 13.0 does GCC 16.
nvcc_command = []
foreach host : [[], ['-ccbin=g++-15'], ['-ccbin=g++-14'], ['-ccbin=g++-13'], ['-ccbin=g++-12']]
  if run_command(nvcc, host, '-E', '-x', 'cu', '/dev/null', check: false).returncode() == 0
    nvcc_command = [nvcc, host]
    break
  endif
endforeach
if nvcc_command.length() == 0
  error('nvcc takes none of the g++ versions here: install g++-15 or the latest CUDA toolkit, or give -Dcuda=disabled')
endif

nvcc_command += [
  '-std=c++20', # the newest that CUDA 12 and 13.0 take
  '-O3',
  '-lineinfo',
  '-Xfatbin=-compress-all',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique,-Wall,-Wextra,-Wno-missing-field-initializers',
  '-I' + meson.project_source_root(),
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_build_root(),
]
if get_option('werror')
  nvcc_command += ['-Werror=all-warnings']
endif
foreach arch : get_option('gpu_archs')
  nvcc_command += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
endforeach
nvcc_command += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1])
nvcc_command += ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']

kernels = [
  'ac',
  'allowed',
  'bits',
  'chains',
  'characters',
  'engines',
  'far',
  'filter',
  'floating',
  'leftmost',
  'lines',
  'matcher',
  'matches',
  'outputs',
  'pfac',
  'records',
  'regex',
  'rules',
  'runtime',
  'scanner',
  'screens',
  'searches',
  'skeletons',
  'slice',
]
foreach name : kernels
  library_sources += custom_target(input: name + '.cu', output: name + '.o', depfile: name + '.d', command: nvcc_command)
endforeach
