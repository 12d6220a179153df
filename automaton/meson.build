library_sources += files(
  'automaton.c',
  'base.c',
  'buffer.c',
  'forms.c',
  'lookup.c',
  'matcher.c',
  'sieve.c',
  'sort.c',
  'states.c',
  'trie.c',
)
