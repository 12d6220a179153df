python_wanted = wheel ? true : get_option('python')
python = import('python').find_installation(required: python_wanted)
have_python = python.found()
if have_python
  python_dependency = python.dependency(version: '>=3.11', required: python_wanted, include_type: 'system')
  have_python = python_dependency.found() and cc.has_header('dlpack/dlpack.h', required: python_wanted)
endif
if not have_python
  subdir_done()
endif

python_headers = python_dependency.partial_dependency(compile_args: true, includes: true)
binding_sources = files(
  'native/dictionary.c',
  'native/export.c',
  'native/jobs.c',
  'native/module.c',
  'native/result.c',
  'native/scan.c',
  'native/source.c',
)
subdir('kwscan')
