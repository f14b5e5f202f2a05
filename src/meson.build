sources = run_command('sh', '-c', 'find . -name "*.c" ! -name main.c | sort', check: true).stdout().split()

library = static_library('ccsync', sources, site_sources,
  c_args: strict, include_directories: headers, dependencies: libraries)
ccsync_library = declare_dependency(
  link_with: library, include_directories: headers, dependencies: libraries)

fs = import('fs')
if fs.exists('cli/main.c')
  ccsync = executable('ccsync', 'cli/main.c', c_args: strict, dependencies: ccsync_library, install: true)
endif

# Sanitizers cannot link statically.
if get_option('b_sanitize') == 'none'
  helper_link = ['-static', '-s', '-Wl,--gc-sections', '-lrsync', '-lb2', '-lxxhash', '-lzstd']
else
  helper_link = ['-lrsync', '-lxxhash', '-lzstd']
endif
if fs.exists('helper/main.c')
  helper = executable('ccsync-helper', 'helper/main.c',
    c_args: strict, include_directories: headers, dependencies: threads,
    objects: library.extract_objects(run_command('sh', '-c', 'ls base/*.c delta/*.c tree/*.c tree/local/*.c tree/helper/*.c | grep -v -e userdirs -e watch', check: true).stdout().split()),
    link_args: helper_link, install: true, install_dir: get_option('libexecdir') / 'ccsync')
endif
