library_sources += files(
  'ac.c',
  'accept.c',
  'characters.c',
  'engine.c',
  'features.c',
  'lines.c',
  'pfac.c',
  'scanner.c',
  'select.c',
  'sink.c',
  'skeletons.c',
)
