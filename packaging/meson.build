data = get_option('datadir')

install_data('completion/ccsync.bash',
  rename: 'ccsync', install_dir: data / 'bash-completion' / 'completions')
install_data('completion/ccsync.zsh',
  rename: '_ccsync', install_dir: data / 'zsh' / 'site-functions')

install_data('../configs/config.example', install_dir: data / 'ccsync')
install_subdir('../configs/hooks', install_dir: data / 'ccsync')

manuals = data / 'doc' / 'ccsync'
install_data('../LICENSE', install_dir: manuals)
install_subdir('licences', install_dir: manuals)
install_subdir('../docs', install_dir: manuals, strip_directory: true)
if fs.is_dir('../prebuilt')
  install_data('../prebuilt/BUILT-WITH', '../prebuilt/BUILT-WITH-ZIG',
    install_dir: manuals / 'licences')
  if get_option('helper') != 'none'
    install_data('../prebuilt/ccsync-helper-aarch64',
      install_dir: helper_folder, install_mode: 'rwxr-xr-x')
  endif
endif

meson.add_dist_script(find_program('add-helper'))
