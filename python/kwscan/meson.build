# The package is put together in the build folder too, so that PYTHONPATH=build/python imports it.
package_files = [
  '__init__.py',
  '_dictionary.py',
  '_native.pyi',
  '_results.py',
  '_rows.py',
  'py.typed',
  'spark.py',
]
fs = import('fs')
foreach name : package_files
  fs.copyfile(name, name)
endforeach
if wheel
  python.install_sources(package_files, subdir: 'kwscan', pure: false)
  # They often share a name, so each keeps its folder's.
  foreach path : get_option('licenses')
    python.install_sources(path, subdir: 'kwscan/licenses' / fs.name(fs.parent(path)), pure: false)
  endforeach
endif

# This is what extension_module's `limited_api` does, which needs a later Meson than Debian 12 has.
shared_module(
  '_native.abi3',
  binding_sources,
  name_prefix: '',
  c_args: ['-DPy_LIMITED_API=0x030b0000', '-DPY_SSIZE_T_CLEAN'],
  link_args: ['-Wl,--exclude-libs=ALL'],
  dependencies: [kwscan_internal, python_headers],
  gnu_symbol_visibility: 'hidden',
  install: wheel,
  install_dir: python.get_install_dir(pure: false) / 'kwscan',
  install_tag: 'python-runtime',
)
