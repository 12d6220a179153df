# What `meson install` gives a C programmer: the header, the shared and static library, and kwscan.pc.
public_object = custom_target(
  input: ['kwscan.h', internal_library],
  output: 'kwscan.o',
  command: [find_program('../tools/link-public'), '@INPUT@', '@OUTPUT@', find_program('objcopy'), cc.cmd_array()],
)
shared_kwscan = shared_library(
  'kwscan',
  public_object,
  dependencies: library_deps,
  link_language: 'c',
  link_args: ['-Wl,--exclude-libs=ALL'],
  version: meson.project_version(),
  install: true,
)
static_kwscan = static_library('kwscan', public_object, install: true)
install_headers('kwscan.h')
import('pkgconfig').generate(
  shared_kwscan,
  libraries_private: library_deps,
  description: 'Scans rows for keyword lists, on a GPU or the CPU',
)
