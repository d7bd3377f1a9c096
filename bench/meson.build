if can_run_firmware
  bare_unicorn = executable('bare_unicorn', 'bare_unicorn.c', dependencies: dependency('unicorn'))

  benchmark('host_speed', find_program('python3'),
    args: [files('host_speed.py'), bare_unicorn, meson.current_build_dir() / 'host_speed'],
    env: firmware_environment, depends: cycspan, timeout: 900, verbose: true)

  benchmark('command_speed', find_program('python3'),
    args: [files('command_speed.py'), bare_unicorn, meson.current_build_dir() / 'command_speed'],
    env: firmware_environment, depends: cycspan, timeout: 1800, verbose: true)

  benchmark('log_speed', find_program('python3'),
    args: [files('log_speed.py'), meson.current_build_dir() / 'log_speed'],
    env: firmware_environment, depends: cycspan, timeout: 900, verbose: true)

  benchmark('format_speed', find_program('python3'),
    args: [files('format_speed.py'), meson.current_build_dir() / 'format_speed'],
    env: firmware_environment, depends: cycspan, timeout: 900, verbose: true)

  # Debian's Selenium is for Debian's Python.
  benchmark('html_speed', find_program('/usr/bin/python3', 'python3'),
    args: [files('html_speed.py'), meson.current_build_dir() / 'html_speed'],
    env: firmware_environment, depends: cycspan, timeout: 900, verbose: true)

  subdir('target')
endif
