# Each target is NAME.c. As a test, it replays the inputs in seeds/NAME.
fuzz_deps = [kwscan_internal, criterion, dependency('libutf8proc')]
fuzz_support = static_library(
  'fuzz_support',
  support_sources,
  'fuzz.c',
  c_args: '-fno-sanitize=fuzzer-no-link',
  dependencies: fuzz_deps,
)
fuzzers = []
foreach name : ['csv', 'dictionary_file', 'engines', 'jsonl', 'lists', 'regex', 'rules']
  fuzzer = executable(name, name + '.c', link_with: fuzz_support, link_args: '-fsanitize=fuzzer', dependencies: fuzz_deps)
  test(name, fuzzer, args: ['-runs=0', meson.current_source_dir() / 'seeds' / name], suite: 'fuzz')
  fuzzers += fuzzer
endforeach
alias_target('fuzzers', fuzzers)
