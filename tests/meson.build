configure_file(output: 'fixtures.h',
  configuration: {'FIXTURES': '"@0@/fixtures/"'.format(meson.current_source_dir())})

criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  unit_sources = run_command('sh', '-c', 'find unit -name "*.c" | sort', check: true).stdout().split()
  unit = executable('unit', unit_sources,
    c_args: '-Wno-missing-field-initializers', dependencies: [ccsync_library, criterion])
  test('unit', unit, timeout: 300)
endif

subdir('fuzz')
