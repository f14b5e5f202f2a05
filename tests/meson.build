configure_file(output: 'fixtures.h',
  configuration: {'FIXTURES': '"@0@/fixtures/"'.format(meson.current_source_dir())})

unit_sources = files(
  'unit/temp_folder.c',
  'unit/base/test_braces.c', 'unit/base/test_hash.c', 'unit/base/test_path.c',
  'unit/base/test_suggest.c', 'unit/base/test_text.c',
  'unit/cli/test_json.c', 'unit/cli/test_parser.c', 'unit/cli/test_progress.c',
  'unit/cli/browse/test_browser.c',
  'unit/cli/manual/test_manual.c',
  'unit/config/test_settings.c', 'unit/config/test_site.c',
  'unit/delta/test_delta.c',
  'unit/files/test_location.c',
  'unit/files/copy/test_known_hashes.c', 'unit/files/copy/test_plan.c',
  'unit/jobs/test_job_record.c', 'unit/jobs/test_job_update.c',
  'unit/jobs/logs/test_names.c',
  'unit/jobs/slurm/test_batch_script.c', 'unit/jobs/slurm/test_dependency.c',
  'unit/jobs/slurm/test_rows.c',
  'unit/remote/test_address.c',
  'unit/select/test_rules.c', 'unit/select/test_selection.c',
  'unit/ssh/test_config.c', 'unit/ssh/test_ipc.c',
  'unit/ssh/keeper/test_keepalive.c',
  'unit/storage/test_layout.c', 'unit/storage/test_purge.c', 'unit/storage/test_quota.c',
  'unit/sync/test_retention.c',
  'unit/sync/plan/test_plan.c',
  'unit/sync/state/test_formats.c', 'unit/sync/state/test_record_row.c',
  'unit/transfer/test_two_way.c',
  'unit/tree/rig.c', 'unit/tree/test_contract_edit.c', 'unit/tree/test_contract_examine.c',
  'unit/tree/test_contract_read.c', 'unit/tree/test_contract_write.c', 'unit/tree/test_filter.c',
  'unit/tree/test_policy.c', 'unit/tree/test_walk.c',
  'unit/tree/helper/test_extra_channels.c', 'unit/tree/helper/test_limits.c',
  'unit/tree/sftp/proxy.c', 'unit/tree/sftp/test_link_speed.c', 'unit/tree/sftp/test_packet.c',
  'unit/tree/sftp/test_server.c', 'unit/tree/sftp/test_speed.c',
  'unit/watch/test_pending.c', 'unit/watch/test_watcher.c',
)

criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  unit = executable('unit', unit_sources,
    c_args: '-Wno-missing-field-initializers', include_directories: 'unit',
    dependencies: [ccsync_library, criterion])
  test('unit', unit, timeout: 300)
endif

subdir('fuzz')
