library_sources += files(
  'arrow.c',
  'arrow_metadata.c',
  'compress.c',
  'output.c',
  'table.c',
  'text.c',
)
