project('cycspan', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')
strict_warnings = ['-Wshadow', '-Wconversion', '-Wundef', '-Wstrict-prototypes',
  '-Wmissing-prototypes', '-Wformat=2', '-Wvla', '-Wwrite-strings']
add_project_arguments(strict_warnings, language: 'c')

# Another project takes only the core and the simulator, and builds only what it links.
is_standalone = not meson.is_subproject()
python = find_program('python3')

subdir('hal_sim')
subdir('core')
if not is_standalone
  subdir_done()
endif

subdir('host')
subdir('packaging')

if get_option('tests').allowed()
  subdir('tests')
  subdir('fuzz')
  subdir('bench')
endif
