unicode_generator = executable(
  'generate',
  'generate.c',
  include_directories: includes,
  dependencies: dependency('libutf8proc', native: true),
  native: true,
)
library_sources += custom_target(output: 'unicode_data.c', command: unicode_generator, capture: true)
