project('ccsync', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_POSIX_C_SOURCE=200809L', '-D_DEFAULT_SOURCE', '-D_DARWIN_C_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DCCSYNC_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

strict = cc.get_supported_arguments(
  '-Wpedantic', '-Wconversion', '-Wshadow', '-Wformat=2', '-Wcast-qual', '-Wwrite-strings',
  '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wundef', '-Wvla',
  '-Wno-missing-field-initializers', '-Wno-overlength-strings')

headers = include_directories('include', 'src')

# librsync has no pkg-config file.
threads = dependency('threads')
core_libraries = [threads, cc.find_library('rsync'), dependency('libxxhash'), dependency('libzstd')]
libraries = core_libraries + [
  dependency('libssh2', version: '>=1.10'), dependency('jansson'),
  dependency('ncursesw'), dependency('libutf8proc'),
]

subdir('configs/sites')
subdir('src')
subdir('packaging')
if not get_option('tests').disabled()
  subdir('tests')
endif
