# The measuring core, which `kwscan bench` and the suite share.
bench_sources = files('compare.c', 'measure.c', 'rig.c', 'sample.c')
suite_sources = files(
  'suite/kit.c',
  'suite/main.c',
  'suite/material.c',
  'suite/report.c',
  'suite/settings.c',
  'suite/workload.c',
)
suite_args = []

if have_cuda
  bench_sources += custom_target(input: 'kernels.cu', output: 'kernels.o', depfile: 'kernels.d', command: nvcc_command)
  suite_sources += files('suite/baselines.c')
  suite_sources += custom_target(
    input: 'suite/baseline_kernels.cu',
    output: 'baseline_kernels.o',
    depfile: 'baseline_kernels.d',
    command: nvcc_command,
  )
  suite_args += '-DKWS_HAVE_CUDA'
else
  bench_sources += files('absent.c')
endif

kwscan_bench = declare_dependency(
  link_with: static_library('kwscan_bench', bench_sources, dependencies: kwscan_internal),
  dependencies: kwscan_internal,
)

hyperscan = dependency('libhs', required: false)
if hyperscan.found()
  suite_sources += files('suite/hyperscan.c')
  suite_args += '-DKWS_HAVE_HYPERSCAN'
endif

if not get_option('tests').disabled()
  executable('kwscan-suite', suite_sources, c_args: suite_args, dependencies: [kwscan_bench, hyperscan])
  executable('kwscan-raw-records', 'raw_records.c', dependencies: kwscan_internal)
endif
