cli_sources = files(
  'bench.c',
  'columns.c',
  'compile.c',
  'count.c',
  'destinations.c',
  'event_columns.c',
  'event_lines.c',
  'event_table.c',
  'find.c',
  'grep.c',
  'guesses.c',
  'help.c',
  'inspect.c',
  'keywords.c',
  'main.c',
  'messages.c',
  'option_table.c',
  'options.c',
  'redact.c',
  'selection.c',
  'session.c',
  'signals.c',
  'skim.c',
  'stats.c',
)

# The manual page and the completion scripts come from the table of options.
if not wheel
  manual = executable('manual', 'manual.c', 'option_table.c', include_directories: includes, native: true,
                      c_args: '-DKWS_VERSION="@0@"'.format(meson.project_version()))
  foreach kind, place : {
    'man': ['kwscan.1', get_option('mandir') / 'man1'],
    'bash': ['kwscan.bash', get_option('datadir') / 'bash-completion/completions'],
    'zsh': ['_kwscan', get_option('datadir') / 'zsh/site-functions'],
  }
    custom_target(output: place[0], command: [manual, kind], capture: true, install: true, install_dir: place[1])
  endforeach
endif
