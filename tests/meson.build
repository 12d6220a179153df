criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

# The C tests are one program that reads no file of the project, so it can be copied to a machine with a GPU.
support_sources = files(
  'support/checker.c',
  'support/generate.c',
  'support/layout.c',
  'support/memory.c',
  'support/must.c',
  'support/naive.c',
  'support/naive_options.c',
  'support/naive_regex.c',
  'support/naive_text.c',
  'support/problem.c',
  'support/random.c',
  'support/reading.c',
  'support/regex_problems.c',
  'support/results.c',
  'support/saved.c',
)
if get_option('fuzz')
  subdir('fuzz')
  subdir_done()
endif
unit_sources = support_sources + files(
  'support/allocator.c',
  'unit/allocations.c',
  'unit/buffer.c',
  'unit/bystanders.c',
  'unit/cases.c',
  'unit/dictionary_file.c',
  'unit/edges.c',
  'unit/filters.c',
  'unit/heads.c',
  'unit/inputs.c',
  'unit/lists.c',
  'unit/options.c',
  'unit/properties.c',
  'unit/records.c',
  'unit/regex.c',
  'unit/regex_far.c',
  'unit/rules.c',
  'unit/scanner.c',
)
unit_sources += custom_target(
  input: ['embed_cases.py', 'cases.jsonl'],
  output: 'case_table.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
)
unit_deps = [kwscan_internal, criterion, dependency('libutf8proc')]
watched = ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'free', 'pthread_create'] # by support/allocator.c
executable(
  'kwscan-refusing',
  ['faults/refuse.c', 'support/allocator.c'],
  objects: kwscan.extract_all_objects(recursive: false),
  dependencies: kwscan_bench,
  link_args: '-Wl,--wrap=' + ',--wrap='.join(watched + ['main']),
)
if have_cuda
  watched += ['cudaMalloc', 'cudaMallocHost', 'cudaFree', 'cudaFreeHost']
  unit_sources += files('unit/cuda.c')
  unit_deps += declare_dependency(compile_args: ['-DKWS_HAVE_CUDA', '-isystem', cuda_root / 'include'])
endif

watch = '-Wl,--wrap=' + ',--wrap='.join(watched)
unit = executable('unit', unit_sources, dependencies: unit_deps, link_args: watch)
# Without abort_on_error, Criterion lets a test that leaks pass. --verbose shows the skips.
test('unit', unit, args: ['--verbose'], env: {'ASAN_OPTIONS': 'abort_on_error=1'}, timeout: 900)
subdir('simulated_gpu')
if get_option('b_sanitize') == 'thread'
  subdir('threads')
endif

# Each of these folders is one test. They find the programs through KWS_BUILD and KWSCAN.
pytest_folders = [
  'bench',
  'cli',
  'faults',
]
if have_python
  pytest_folders += ['python']
endif
if get_option('b_sanitize') == 'none' # or its examples would need the sanitizers too
  pytest_folders += ['install']
endif
foreach folder : pytest_folders
  test(
    folder,
    find_program('../tools/venv'),
    args: ['pytest', meson.current_source_dir() / folder],
    env: {
      'KWS_BUILD': meson.project_build_root(),
      'KWSCAN': meson.project_build_root() / 'kwscan',
      'PYTHONPATH': meson.project_build_root() / 'python',
    },
    timeout: 900,
  )
endforeach
