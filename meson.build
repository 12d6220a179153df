project(
  'kwscan',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Clang builds the fuzz targets.
least_version = {'gcc': '16', 'clang': '22'}.get(cc.get_id(), '')
if least_version == '' or cc.version().version_compare('<' + least_version)
  error('kwscan needs GCC 16 or Clang 22, and this is @0@ @1@: name another with CC='.format(cc.get_id(), cc.version()))
endif
foreach for_build_tools : [false, true] # Debian 12's Meson has no c_std for this
  add_project_arguments('-std=c23', language: 'c', native: for_build_tools)
endforeach
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKWS_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-DKWS_FUZZ', '-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
endif
includes = include_directories('.', 'include')

# Each layer adds to these.
library_sources = []
library_deps = [dependency('threads'), cc.find_library('m')]

subdir('tools/unicode')
subdir('automaton')
subdir('device')
subdir('host')

# The command, the binding and the tests link this, and so reach the internal interfaces too.
internal_library = static_library(
  'kwscan_internal',
  library_sources,
  include_directories: includes,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
kwscan_internal = declare_dependency(
  link_with: internal_library,
  include_directories: includes,
  dependencies: library_deps,
)

# A wheel holds the Python package and the command. Any other build installs the C library and the command.
wheel = get_option('wheel')
if not wheel
  subdir('include')
endif
subdir('python')
subdir('tools/bench')
subdir('tools/cli')
# Made here so that it lands at the top of the build folder.
kwscan = executable('kwscan', cli_sources, pipeline_sources, dependencies: kwscan_bench, install: true)
subdir('tests')
