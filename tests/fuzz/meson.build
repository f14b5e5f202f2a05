# Every build compiles the targets, so that they keep up with the code. scripts/fuzz links them.
fuzz_sources = files(
  'delta.c', 'fake_tree.c', 'helper.c', 'input.c', 'jobs.c', 'keeper.c', 'main.c', 'project.c',
  'rules.c', 'sftp.c', 'stored.c', 'tree_calls.c', 'words.c',
)
fuzz_targets = static_library('fuzz-targets', fuzz_sources,
  c_args: strict, include_directories: '..',
  dependencies: ccsync_library.partial_dependency(compile_args: true, includes: true))

if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  fuzz_link = ['-fsanitize=fuzzer']
  foreach name : ['local_tree_new', 'process_capture', 'socket', 'expected_load', 'expected_store',
      'stream_write']
    fuzz_link += '-Wl,--wrap=' + name
  endforeach
  executable('fuzz', link_whole: fuzz_targets, link_args: fuzz_link, dependencies: ccsync_library)
endif
