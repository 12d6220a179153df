library_deps += [dependency('libisal'), dependency('libutf8proc'), dependency('libzstd')]
library_sources += files(
  'batches.c',
  'csv_head.c',
  'csv_sample.c',
  'cuts.c',
  'decompress.c',
  'fields.c',
  'gpu_records.c',
  'hosts.c',
  'input.c',
  'json_columns.c',
  'list.c',
  'marks.c',
  'names.c',
  'records.c',
  'stream.c',
)
