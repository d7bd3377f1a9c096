# What is installed beside the command.
core_dir = get_option('datadir') / 'cycspan/core'
install_subdir('../core', install_dir: core_dir, strip_directory: true, exclude_files: 'meson.build')
install_subdir('../examples', install_dir: get_option('datadir') / 'doc/cycspan')
install_subdir('../docs', install_dir: get_option('datadir') / 'doc/cycspan')
install_data('../README.md', '../LICENSE', install_dir: get_option('datadir') / 'doc/cycspan')

# For host programs. Firmware must not see /usr/include, so it uses the headers in core_dir.
header_dir = get_option('includedir') / 'cycspan'
install_subdir('../core/include', install_dir: header_dir / 'core', strip_directory: true)
install_subdir('../hal_sim/include', install_dir: header_dir / 'sim', strip_directory: true)

pkgconfig = import('pkgconfig')
pkgconfig.generate(hal_sim_lib, name: 'cycspan-sim', subdirs: 'cycspan/sim',
  description: 'Register-level models of Cortex-M counters, timers and exceptions')
pkgconfig.generate(core_host_lib, name: 'cycspan-host', subdirs: 'cycspan/core',
  description: 'The core of the cycspan profiler, on simulated registers',
  requires: hal_sim_lib,
  # The C library has empty hooks of the same names, which an LTO build would otherwise take.
  libraries: hook_link_flags,
  variables: {'coredir': '${prefix}' / core_dir})

# These come from the command itself, which a cross build cannot run.
installed_targets = [core_host_lib, hal_sim_lib]
if not meson.is_cross_build()
  installed_targets += custom_target('descriptions',
    command: [python, files('describe.py'), cycspan, '@OUTDIR@'],
    depend_files: ['cycspan.1.in', 'cycspan.in', '_cycspan.in', 'cycspan.fish.in'],
    output: ['cycspan.1', 'cycspan', '_cycspan', 'cycspan.fish'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      get_option('datadir') / 'bash-completion/completions',
      get_option('datadir') / get_option('zsh_completion_dir'),
      get_option('datadir') / 'fish/vendor_completions.d',
    ])
endif
