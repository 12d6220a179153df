library_sources += files(
  'base.c',
  'buffer.c',
)
