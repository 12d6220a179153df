library_sources += files(
  'automaton.c',
  'base.c',
  'buffer.c',
  'lookup.c',
  'sieve.c',
  'sort.c',
  'states.c',
  'trie.c',
)
