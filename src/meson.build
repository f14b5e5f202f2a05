glob = 'find "$@" -name "*.c" ! -name main.c | sort'
all_sources = run_command('sh', '-c', glob, 'sh', '.', check: true).stdout().split()
core_sources = []
sources = []
foreach source : all_sources
  if source.startswith('./base/') or source.startswith('./delta/') or (
      source.startswith('./tree/') and not source.startswith('./tree/sftp/'))
    core_sources += source
  else
    sources += source
  endif
endforeach

# All that the helper may use. A section for each function lets its link drop the unused ones.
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
