# All that the helper may use.
core_sources = files(
  'base/alloc.c', 'base/base64.c', 'base/braces.c', 'base/buf.c', 'base/error.c', 'base/fault.c',
  'base/hash.c', 'base/hash_avx2.c', 'base/log.c', 'base/map.c', 'base/path.c', 'base/reader.c',
  'base/strlist.c', 'base/suggest.c', 'base/text.c', 'base/wildcard.c',
  'delta/chunker.c', 'delta/compress.c', 'delta/signature.c',
  'os/clock.c', 'os/fd.c', 'os/fd_copy.c', 'os/file.c', 'os/platform.c', 'os/pool.c',
  'os/port_relay.c', 'os/process.c', 'os/state_file.c', 'os/stream.c', 'os/tcp.c', 'os/userdirs.c',
  'tree/change.c', 'tree/filter.c', 'tree/glob.c', 'tree/listing.c', 'tree/missing.c', 'tree/op.c',
  'tree/policy.c', 'tree/previous_version.c', 'tree/query.c', 'tree/stamp.c', 'tree/tree.c',
  'tree/walk.c',
  'tree/helper/codec.c', 'tree/helper/condition.c', 'tree/helper/expected.c',
  'tree/helper/extra_channels.c', 'tree/helper/heartbeat.c', 'tree/helper/helper.c',
  'tree/helper/server.c', 'tree/helper/wire.c',
  'tree/local/apply.c', 'tree/local/at_path.c', 'tree/local/edit.c', 'tree/local/hard_link.c',
  'tree/local/incoming.c', 'tree/local/install.c', 'tree/local/lease.c', 'tree/local/local.c',
  'tree/local/read.c', 'tree/local/sparse.c', 'tree/local/trash.c',
)

sources = files(
  'cli/background.c', 'cli/command.c', 'cli/filters.c', 'cli/help.c', 'cli/invocation.c',
  'cli/json.c', 'cli/output.c', 'cli/parser.c', 'cli/progress.c', 'cli/terminal.c',
  'cli/browse/browser.c', 'cli/browse/differences.c', 'cli/browse/draw.c', 'cli/browse/fit.c',
  'cli/browse/keys.c', 'cli/browse/pane.c', 'cli/browse/screen.c', 'cli/browse/task.c',
  'cli/browse/viewer.c', 'cli/browse/workers.c',
  'cli/commands/cluster/attach.c', 'cli/commands/cluster/connect.c',
  'cli/commands/cluster/disconnect.c', 'cli/commands/cluster/doctor.c',
  'cli/commands/cluster/forward.c', 'cli/commands/cluster/init.c', 'cli/commands/cluster/run.c',
  'cli/commands/cluster/scratch.c', 'cli/commands/cluster/shell.c', 'cli/commands/cluster/ssh.c',
  'cli/commands/cluster/unsent_note.c',
  'cli/commands/files/browse.c', 'cli/commands/files/columns.c',
  'cli/commands/files/copy_summary.c', 'cli/commands/files/cp.c', 'cli/commands/files/du.c',
  'cli/commands/files/ls.c', 'cli/commands/files/mkdir.c', 'cli/commands/files/mv.c',
  'cli/commands/files/rm.c',
  'cli/commands/jobs/cancel.c', 'cli/commands/jobs/job_session.c', 'cli/commands/jobs/job_view.c',
  'cli/commands/jobs/jobs.c', 'cli/commands/jobs/pull_logs.c', 'cli/commands/jobs/rerun.c',
  'cli/commands/jobs/submit.c', 'cli/commands/jobs/submit_push.c',
  'cli/commands/sync/advice.c', 'cli/commands/sync/diff.c', 'cli/commands/sync/job_notes.c',
  'cli/commands/sync/pull.c', 'cli/commands/sync/pull_offer.c', 'cli/commands/sync/push.c',
  'cli/commands/sync/report.c', 'cli/commands/sync/restore.c', 'cli/commands/sync/status.c',
  'cli/commands/sync/trash.c', 'cli/commands/sync/watch_view.c',
  'cli/completion/completion.c', 'cli/completion/offers.c',
  'cli/manual/manual.c', 'cli/manual/markdown.c', 'cli/manual/roff.c',
  'config/destination.c', 'config/git_clean.c', 'config/inifile.c', 'config/names.c',
  'config/private_paths.c', 'config/project.c', 'config/settings.c', 'config/site.c',
  'config/trust.c',
  'files/async_stat.c', 'files/list.c', 'files/location.c', 'files/mkdir.c', 'files/move.c',
  'files/move_across_disks.c', 'files/operands.c', 'files/remote_edit.c', 'files/remove.c',
  'files/usage.c', 'files/variables.c', 'files/view.c', 'files/wildcards.c',
  'files/copy/clashes.c', 'files/copy/compare.c', 'files/copy/copy.c', 'files/copy/known_hashes.c',
  'files/copy/plan.c', 'files/copy/report.c', 'files/copy/sources.c', 'files/copy/state.c',
  'files/copy/target.c', 'files/copy/to_stream.c',
  'jobs/adopt.c', 'jobs/awaited.c', 'jobs/cluster.c', 'jobs/hook.c', 'jobs/job.c',
  'jobs/job_record.c', 'jobs/job_update.c', 'jobs/ledger.c', 'jobs/queued.c', 'jobs/refresh.c',
  'jobs/run_times.c', 'jobs/typed_ids.c',
  'jobs/history/code.c', 'jobs/history/code_store.c', 'jobs/history/command_line.c',
  'jobs/logs/append.c', 'jobs/logs/copy_names.c', 'jobs/logs/ending.c', 'jobs/logs/fetch.c',
  'jobs/logs/find.c', 'jobs/logs/folder.c', 'jobs/logs/overwritten.c', 'jobs/logs/paths.c',
  'jobs/logs/poll.c', 'jobs/logs/report.c', 'jobs/logs/tail.c',
  'jobs/shell/lexer.c', 'jobs/shell/script_paths.c',
  'jobs/slurm/batch_script.c', 'jobs/slurm/defaults.c', 'jobs/slurm/dependency.c',
  'jobs/slurm/figures.c', 'jobs/slurm/job_id.c', 'jobs/slurm/log_pattern.c', 'jobs/slurm/query.c',
  'jobs/slurm/rows.c', 'jobs/slurm/sbatch.c', 'jobs/slurm/slurm.c', 'jobs/slurm/srun.c',
  'jobs/slurm/submit_line.c', 'jobs/slurm/task.c',
  'jobs/snapshot/catalog.c', 'jobs/snapshot/clear.c', 'jobs/snapshot/contents.c',
  'jobs/snapshot/fill.c', 'jobs/snapshot/reuse.c', 'jobs/snapshot/script_check.c',
  'jobs/snapshot/snapshot.c',
  'jobs/submit/build.c', 'jobs/submit/folders.c', 'jobs/submit/last_checks.c',
  'jobs/submit/path_warnings.c', 'jobs/submit/repeat.c', 'jobs/submit/send.c',
  'jobs/submit/submission.c', 'jobs/submit/submission_check.c', 'jobs/submit/sweep.c',
  'jobs/submit/sweep_plan.c', 'jobs/submit/wrapper.c',
  'ops/cancel.c', 'ops/diff.c', 'ops/diff_job.c', 'ops/doctor.c', 'ops/init.c', 'ops/jobs.c',
  'ops/logs.c', 'ops/push.c', 'ops/rerun.c', 'ops/run_jobs.c', 'ops/session.c', 'ops/submit.c',
  'ops/sync_result.c', 'ops/trash.c', 'ops/watch.c',
  'ops/files/endpoints.c', 'ops/files/files.c',
  'ops/follower/control.c', 'ops/follower/follower.c', 'ops/follower/news.c',
  'ops/node/allocation.c', 'ops/node/forward.c',
  'ops/pull/job_results.c', 'ops/pull/pull.c', 'ops/pull/survey.c', 'ops/pull/watch.c',
  'ops/scratch/place.c', 'ops/scratch/scratch.c',
  'remote/access.c', 'remote/accounts.c', 'remote/address.c', 'remote/aliases.c',
  'remote/console.c', 'remote/environment.c', 'remote/exec.c', 'remote/file_channel.c',
  'remote/helper_binary.c', 'remote/host.c', 'remote/interactive.c', 'remote/launch.c',
  'remote/login.c', 'remote/remote.c', 'remote/script.c',
  'remote/streams/passthrough.c', 'remote/streams/relay.c', 'remote/streams/tunnel.c',
  'select/commit.c', 'select/environments.c', 'select/git.c', 'select/history.c',
  'select/repository.c', 'select/rules.c', 'select/scope.c', 'select/secrets.c',
  'select/selection.c', 'select/unicode.c',
  'ssh/channel.c', 'ssh/compression.c', 'ssh/config.c', 'ssh/config_digest.c', 'ssh/connection.c',
  'ssh/dialog.c', 'ssh/ipc.c', 'ssh/pollset.c', 'ssh/prompt.c', 'ssh/protocol.c',
  'ssh/socket_dir.c', 'ssh/start.c', 'ssh/transport.c',
  'ssh/keeper/channel_pool.c', 'ssh/keeper/daemon.c', 'ssh/keeper/keepalive.c',
  'ssh/keeper/keeper.c',
  'ssh/library/auth.c', 'ssh/library/channel_io.c', 'ssh/library/channels.c',
  'ssh/library/hostkey.c', 'ssh/library/library.c', 'ssh/library/session.c', 'ssh/library/socket.c',
  'ssh/library/user_keys.c',
  'ssh/system/master.c', 'ssh/system/mux.c',
  'storage/destination_cache.c', 'storage/disk_space.c', 'storage/group_audit.c',
  'storage/group_folder.c', 'storage/job_rules.c', 'storage/layout.c', 'storage/layout_detect.c',
  'storage/link_check.c', 'storage/path_info.c', 'storage/probe.c', 'storage/purge.c',
  'storage/quota.c', 'storage/scratch_copies.c', 'storage/scratch_links.c',
  'storage/scratch_warning.c', 'storage/write_check.c',
  'sync/arrival_notes.c', 'sync/code_files.c', 'sync/diff.c', 'sync/early_edits.c',
  'sync/project_files.c', 'sync/report.c', 'sync/report_steps.c', 'sync/restore.c',
  'sync/retention.c', 'sync/sync.c', 'sync/tidy.c', 'sync/trash.c', 'sync/unsent.c',
  'sync/observe/changed_results.c', 'sync/observe/follow.c', 'sync/observe/hash_needed.c',
  'sync/observe/known_versions.c', 'sync/observe/left_out.c', 'sync/observe/name_collisions.c',
  'sync/observe/observe.c', 'sync/observe/observe_pull.c', 'sync/observe/observe_push.c',
  'sync/observe/push_rows.c', 'sync/observe/push_scan.c',
  'sync/plan/hold_purged.c', 'sync/plan/hold_removals.c', 'sync/plan/job_impact.c',
  'sync/plan/plan.c', 'sync/plan/replace_folders.c', 'sync/plan/reuse_content.c',
  'sync/plan/step_changes.c',
  'sync/state/ownership.c', 'sync/state/record.c', 'sync/state/record_row.c',
  'sync/state/recover.c', 'sync/state/results.c', 'sync/state/running_pull.c', 'sync/state/state.c',
  'sync/state/update_record.c',
  'transfer/attempt.c', 'transfer/delta_basis.c', 'transfer/journal.c', 'transfer/meter.c',
  'transfer/resume.c', 'transfer/space_needed.c', 'transfer/transfer.c', 'transfer/two_way.c',
  'tree/sftp/client.c', 'tree/sftp/clock.c', 'tree/sftp/diagnose.c', 'tree/sftp/download.c',
  'tree/sftp/folders.c', 'tree/sftp/packet.c', 'tree/sftp/probe.c', 'tree/sftp/produce.c',
  'tree/sftp/request.c', 'tree/sftp/scan.c', 'tree/sftp/server_facts.c', 'tree/sftp/sftp.c',
  'tree/sftp/speed.c', 'tree/sftp/stat.c', 'tree/sftp/tree.c',
  'tree/sftp/apply/apply.c', 'tree/sftp/apply/attributes.c', 'tree/sftp/apply/content.c',
  'tree/sftp/apply/edit.c', 'tree/sftp/apply/install.c', 'tree/sftp/apply/lease.c',
  'tree/sftp/apply/read_back.c', 'tree/sftp/apply/root.c', 'tree/sftp/apply/run.c',
  'tree/sftp/apply/splice.c', 'tree/sftp/apply/task.c', 'tree/sftp/apply/trash.c',
  'tree/sftp/apply/upload.c',
  'watch/events.c', 'watch/pending.c', 'watch/region.c', 'watch/watcher.c',
)

# A section for each function lets its link drop the unused ones.
core_headers = []
foreach library : libraries
  core_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
core = static_library('ccsync-core', core_sources,
  c_args: strict + ['-ffunction-sections', '-fdata-sections'],
  include_directories: headers, dependencies: core_headers)

library = static_library('ccsync', sources, site_sources,
  c_args: strict, include_directories: headers, dependencies: libraries)
# Linked whole, so that two functions of one name are an error.
ccsync_library = declare_dependency(
  link_whole: [library, core], include_directories: headers, dependencies: libraries)

ccsync = executable('ccsync', 'cli/main.c',
  c_args: strict, dependencies: ccsync_library, install: true)
# Under this name it is `ccsync ssh`.
install_symlink('ccsync-ssh', pointing_to: 'ccsync', install_dir: get_option('bindir'))

# ---- The manual, from the command table. ----

if meson.can_run_host_binaries()
  manual = executable('ccsync-manual', 'cli/manual/main.c',
    c_args: strict, dependencies: ccsync_library)
  custom_target('man-page', output: 'ccsync.1', command: [manual, '@OUTPUT@'],
    install: true, install_dir: get_option('mandir') / 'man1')
  run_target('manual', command: [manual, meson.project_source_root() / 'docs/reference/commands.md'])
endif

# ---- The helper. ccsync looks for it beside itself, and in ../libexec/ccsync. ----

helper_folder = fs.parent(get_option('prefix') / get_option('bindir')) / 'libexec' / 'ccsync'
helper_choice = get_option('helper')
released_helper = meson.project_source_root() / 'prebuilt' / 'ccsync-helper'

# Sanitizers cannot link statically.
helper_link = ['-lrsync', '-lxxhash', '-lzstd']
if get_option('b_sanitize') == 'none'
  helper_link = ['-static', '-s', '-Wl,--gc-sections'] + helper_link
  if cc.find_library('b2', static: true, required: false).found()
    helper_link += '-lb2'
  endif
endif
can_build_helper = host_machine.system() == 'linux' and cc.links(
  '#include <librsync.h>\nint main(void) { return !rs_sig_begin(0, 0, 0); }',
  args: helper_link, dependencies: threads, name: 'the helper\'s libraries')

# Clusters are x86-64, so on any other machine a release's helper is the one that will run.
if helper_choice == 'auto' and fs.is_file(released_helper) and not (
    can_build_helper and host_machine.cpu_family() == 'x86_64')
  helper_choice = released_helper
endif

if helper_choice not in ['auto', 'none']
  helper_path = meson.project_source_root() / fs.expanduser(helper_choice)
  if not fs.is_file(helper_path)
    error('-Dhelper takes auto, none or a file, and there is no file ' + helper_path)
  endif
  helper = custom_target('helper', input: helper_path, output: 'ccsync-helper',
    command: ['install', '-m', '755', '@INPUT@', '@OUTPUT@'],
    install: true, install_dir: helper_folder)
  summary('helper', helper_path)
elif helper_choice == 'auto' and can_build_helper
  helper = executable('ccsync-helper', 'helper/main.c',
    c_args: strict, include_directories: headers, dependencies: threads,
    link_with: core, link_args: helper_link, install: true, install_dir: helper_folder)
  summary('helper', 'built here, for ' + host_machine.cpu_family())
else
  summary('helper', 'none: ccsync will use SFTP alone. docs/guide/install.md says how to add one')
endif
