configure_file(output: 'fixtures.h',
  configuration: {'FIXTURES': '"@0@/fixtures/"'.format(meson.current_source_dir())})

unit_sources = files(
  'unit/meddler.c', 'unit/rig.c', 'unit/test_address.c', 'unit/test_browser.c',
  'unit/test_contract_edit.c', 'unit/test_contract_look.c', 'unit/test_contract_read.c',
  'unit/test_contract_write.c', 'unit/test_copy_plan.c', 'unit/test_delta.c', 'unit/test_formats.c',
  'unit/test_ipc.c', 'unit/test_job_logs.c', 'unit/test_job_record.c', 'unit/test_job_rows.c',
  'unit/test_job_script.c', 'unit/test_job_update.c', 'unit/test_json.c', 'unit/test_limits.c',
  'unit/test_location.c', 'unit/test_manual.c', 'unit/test_parser.c', 'unit/test_path.c',
  'unit/test_pending.c', 'unit/test_plan.c', 'unit/test_progress.c', 'unit/test_pulse.c',
  'unit/test_purge.c', 'unit/test_quota.c', 'unit/test_rules.c', 'unit/test_selection.c',
  'unit/test_settings.c', 'unit/test_sftp_packet.c', 'unit/test_sftp_server.c',
  'unit/test_sftp_speed.c', 'unit/test_site.c', 'unit/test_ssh_config.c', 'unit/test_suggest.c',
  'unit/test_survey.c', 'unit/test_text.c', 'unit/test_walk.c', 'unit/test_watcher.c',
  'unit/yard.c',
)

criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  unit = executable('unit', unit_sources,
    c_args: '-Wno-missing-field-initializers', dependencies: [ccsync_library, criterion])
  test('unit', unit, timeout: 300)
endif

subdir('fuzz')
