# The C tests under ThreadSanitizer: the scanner's and the staging's, all on the simulated GPU.
threads = executable(
  'threads',
  ['runner.c', '../unit/scanner.c', simulated_sources, support_sources],
  dependencies: [kwscan_internal, dependency('libutf8proc')],
  link_args: simulated_wraps,
)
test('threads', threads, env: {'KWS_TEST_PERCENT': '25'}, timeout: 900)
