host_args = ['-D_GNU_SOURCE', '-DCYCSPAN_VERSION="@0@"'.format(meson.project_version())]
host_libraries = [
  hal_sim_dep,
  dependency('unicorn'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('jansson'),
  dependency('zlib'),
  dependency('inih'),
  dependency('threads').partial_dependency(link_args: true),
  cc.find_library('capstone', has_headers: 'capstone/capstone.h').partial_dependency(), # dlopen
  cc.find_library('iberty', has_headers: 'libiberty/libiberty.h'),
  cc.find_library('m'),
]

# Each folder adds its own sources.
host_sources = []
subdir('support')
subdir('profile')
subdir('symbols')
subdir('export')
subdir('capture')
subdir('check')
subdir('diff')
subdir('live')
subdir('machine')
subdir('ram')
subdir('timeline')
subdir('verify')

host_includes = [include_directories('.'), core_include]
host_lib = static_library('host', host_sources, c_args: host_args,
  include_directories: host_includes, dependencies: host_libraries)
host_dep = declare_dependency(
  link_with: host_lib,
  compile_args: host_args,
  include_directories: host_includes,
  dependencies: host_libraries)

subdir('cli')
cycspan = executable('cycspan', cli_sources, dependencies: host_dep, install: true)
