library_deps += dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
library_sources += custom_target(
  output: 'table_layout.h',
  depfile: 'table_layout.d',
  command: [find_program('../tools/layout-version'), '@OUTPUT@', '@DEPFILE@'],
)
library_sources += files(
  'dictionary.c',
  'dictionary_file.c',
  'keywords.c',
  'options.c',
  'rule.c',
  'rule_judge.c',
  'event_list.c',
  'system.c',
)
library_sources += files(
  'arrow_import.c',
  'batch.c',
  'crew.c',
  'device_plan.c',
  'event_queue.c',
  'gpu/resident.c',
  'gpu/stage.c',
  'gpu/staged.c',
  'gpu/tables.c',
  'lane.c',
  'outlet.c',
  'redact.c',
  'redacted_rows.c',
  'scanner.c',
  'views.c',
)
subdir('cpu')
subdir('read')
subdir('write')
subdir('pipeline')
