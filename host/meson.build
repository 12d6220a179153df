library_sources += files(
  'event_list.c',
)
subdir('cpu')
