# All that the helper may use.
core_sources = files(
  'base/alloc.c', 'base/base64.c', 'base/buf.c', 'base/clock.c', 'base/error.c', 'base/fault.c',
  'base/file.c', 'base/log.c', 'base/map.c', 'base/path.c', 'base/platform.c', 'base/pool.c',
  'base/process.c', 'base/stream.c', 'base/strlist.c', 'base/suggest.c', 'base/text.c',
  'base/userdirs.c',
  'delta/chunks.c', 'delta/compress.c', 'delta/hash.c', 'delta/signature.c',
  'tree/glob.c', 'tree/listing.c', 'tree/op.c', 'tree/query.c', 'tree/tree.c', 'tree/walk.c',
  'tree/helper/client.c', 'tree/helper/client_apply.c', 'tree/helper/client_stat.c',
  'tree/helper/codec.c', 'tree/helper/expected.c', 'tree/helper/lanes.c',
  'tree/helper/serve_content.c', 'tree/helper/serve_names.c', 'tree/helper/server.c',
  'tree/helper/ticker.c', 'tree/helper/wire.c',
  'tree/local/apply.c', 'tree/local/discard.c', 'tree/local/edit.c', 'tree/local/incoming.c',
  'tree/local/install.c', 'tree/local/lease.c', 'tree/local/local.c', 'tree/local/produce.c',
  'tree/local/read.c', 'tree/local/receive.c', 'tree/local/spot.c',
)

sources = files(
  'tree/sftp/apply.c', 'tree/sftp/attributes.c', 'tree/sftp/client.c', 'tree/sftp/diagnose.c',
  'tree/sftp/download.c', 'tree/sftp/edits.c', 'tree/sftp/facts.c', 'tree/sftp/folders.c',
  'tree/sftp/install.c', 'tree/sftp/lease.c', 'tree/sftp/packet.c', 'tree/sftp/probe.c',
  'tree/sftp/produce.c', 'tree/sftp/request.c', 'tree/sftp/run.c', 'tree/sftp/scan.c',
  'tree/sftp/session.c', 'tree/sftp/spare.c', 'tree/sftp/stage.c', 'tree/sftp/stat.c',
  'tree/sftp/task.c', 'tree/sftp/tree.c', 'tree/sftp/upload.c',
  'ssh/channel.c', 'ssh/config.c', 'ssh/config_digest.c', 'ssh/connection.c', 'ssh/dialog.c',
  'ssh/ipc.c', 'ssh/link.c', 'ssh/prompt.c', 'ssh/protocol.c', 'ssh/rendezvous.c', 'ssh/start.c',
  'ssh/keeper/daemon.c', 'ssh/keeper/lender.c', 'ssh/keeper/pulse.c', 'ssh/keeper/serve.c',
  'ssh/library/auth.c', 'ssh/library/channels.c', 'ssh/library/dial.c', 'ssh/library/hostkey.c',
  'ssh/library/keys.c', 'ssh/library/login.c', 'ssh/library/pump.c', 'ssh/library/session.c',
  'ssh/system/master.c', 'ssh/system/mux.c',
  'remote/access.c', 'remote/accounts.c', 'remote/address.c', 'remote/aliases.c', 'remote/attach.c',
  'remote/console.c', 'remote/environment.c', 'remote/launch.c', 'remote/line.c',
  'remote/program.c', 'remote/relay.c', 'remote/remote.c', 'remote/run.c', 'remote/script.c',
  'sync/bases.c', 'sync/conclude.c', 'sync/diff.c', 'sync/draft.c', 'sync/follow.c',
  'sync/glance.c', 'sync/journal.c', 'sync/location.c', 'sync/look.c', 'sync/look_hash.c',
  'sync/marks.c', 'sync/outcome.c', 'sync/plan.c', 'sync/plan_hold.c', 'sync/plan_reuse.c',
  'sync/plan_ways.c', 'sync/pull.c', 'sync/push.c', 'sync/push_notes.c', 'sync/record.c',
  'sync/record_file.c', 'sync/recover.c', 'sync/report.c', 'sync/restore.c', 'sync/results.c',
  'sync/resume.c', 'sync/round.c', 'sync/selection.c', 'sync/selection_query.c', 'sync/shipment.c',
  'sync/state.c', 'sync/steps.c', 'sync/stored.c', 'sync/transfer.c', 'sync/trash.c',
  'sync/twins.c', 'sync/watcher.c', 'sync/wildcards.c',
  'sync/copy/batch.c', 'sync/copy/compare.c', 'sync/copy/copy.c', 'sync/copy/gather.c',
  'sync/copy/pace.c', 'sync/copy/plan.c', 'sync/copy/pour.c', 'sync/copy/report.c',
  'sync/copy/state.c', 'sync/copy/survey.c',
  'sync/ignore/git.c', 'sync/ignore/repository.c', 'sync/ignore/rules.c', 'sync/ignore/scope.c',
  'sync/ignore/verdict.c', 'sync/ignore/wildcard.c',
  'sync/manage/carry.c', 'sync/manage/mkdir.c', 'sync/manage/move.c', 'sync/manage/remove.c',
  'sync/manage/subjects.c',
  'sync/watch/events.c', 'sync/watch/pending.c', 'sync/watch/region.c',
  'project/advice.c', 'project/destination.c', 'project/doctor.c', 'project/doctor_group.c',
  'project/guard.c', 'project/inifile.c', 'project/lookout.c', 'project/memo.c', 'project/names.c',
  'project/probe.c', 'project/project.c', 'project/purge.c', 'project/quota.c', 'project/scratch.c',
  'project/scratch_copies.c', 'project/settings.c', 'project/setup.c', 'project/setup_place.c',
  'project/sighting.c', 'project/site.c', 'project/site_keys.c', 'project/storage.c',
  'project/storage_job.c', 'project/storage_quota.c', 'project/survey.c', 'project/survey_take.c',
  'project/trust.c', 'project/verdict.c',
  'jobs/census.c', 'jobs/cluster.c', 'jobs/collect.c', 'jobs/discover.c', 'jobs/figures.c',
  'jobs/folders.c', 'jobs/gather.c', 'jobs/hook.c', 'jobs/inquiry.c', 'jobs/job.c',
  'jobs/job_record.c', 'jobs/job_update.c', 'jobs/ledger.c', 'jobs/lexer.c', 'jobs/log_match.c',
  'jobs/logs.c', 'jobs/mirror.c', 'jobs/outcome.c', 'jobs/overview.c', 'jobs/overwritten.c',
  'jobs/pass.c', 'jobs/pattern.c', 'jobs/query.c', 'jobs/queued.c', 'jobs/report.c', 'jobs/rows.c',
  'jobs/sbatch.c', 'jobs/script.c', 'jobs/script_paths.c', 'jobs/search.c', 'jobs/shelf.c',
  'jobs/slurm.c', 'jobs/submission.c', 'jobs/submit_check.c', 'jobs/submit_send.c', 'jobs/tail.c',
  'jobs/task.c',
  'cli/attach.c', 'cli/columns.c', 'cli/command.c', 'cli/endpoints.c', 'cli/help.c',
  'cli/job_session.c', 'cli/job_view.c', 'cli/json.c', 'cli/output.c', 'cli/parser.c',
  'cli/progress.c', 'cli/report.c', 'cli/session.c', 'cli/terminal.c', 'cli/watch.c',
  'cli/browse/actions.c', 'cli/browse/browser.c', 'cli/browse/draw.c', 'cli/browse/draw_footer.c',
  'cli/browse/draw_pane.c', 'cli/browse/fit.c', 'cli/browse/keys.c', 'cli/browse/marks.c',
  'cli/browse/pane.c', 'cli/browse/perform.c', 'cli/browse/screen.c', 'cli/browse/task.c',
  'cli/browse/viewer.c', 'cli/browse/workers.c',
  'cli/commands/browse.c', 'cli/commands/cancel.c', 'cli/commands/connect.c', 'cli/commands/cp.c',
  'cli/commands/diff.c', 'cli/commands/disconnect.c', 'cli/commands/doctor.c',
  'cli/commands/init.c', 'cli/commands/jobs.c', 'cli/commands/ls.c', 'cli/commands/mkdir.c',
  'cli/commands/mv.c', 'cli/commands/pull.c', 'cli/commands/pull_logs.c', 'cli/commands/push.c',
  'cli/commands/restore.c', 'cli/commands/rm.c', 'cli/commands/run.c', 'cli/commands/scratch.c',
  'cli/commands/shell.c', 'cli/commands/status.c', 'cli/commands/submit.c',
  'cli/completion/completion.c', 'cli/completion/offers.c',
  'cli/manual/manual.c', 'cli/manual/markdown.c', 'cli/manual/roff.c',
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

# ---- The manual, from the command table. ----

if meson.can_run_host_binaries()
  manual = executable('ccsync-manual', 'cli/manual/main.c',
    c_args: strict, dependencies: ccsync_library)
  custom_target('man-page', output: 'ccsync.1', command: [manual, '@OUTPUT@'],
    install: true, install_dir: get_option('mandir') / 'man1')
  run_target('manual', command: [manual, meson.project_source_root() / 'docs' / 'commands.md'])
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
  summary('helper', 'none: ccsync will use SFTP alone. docs/install.md says how to add one')
endif
