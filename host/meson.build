library_deps += dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
library_sources += files(
  'dictionary.c',
  'keywords.c',
  'options.c',
  'rule.c',
  'rule_judge.c',
  'event_list.c',
  'system.c',
)
subdir('cpu')
