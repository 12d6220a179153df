library_sources += files(
  'event_list.c',
  'system.c',
)
subdir('cpu')
