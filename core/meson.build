core_include = include_directories('include')

# Prints the names in a folder.
list_folder = [python, '-c', 'import os, sys; print(*sorted(os.listdir(sys.argv[1])))']
core_folder = meson.current_source_dir()

core_sources = []
core_cortex_m_sources = []
foreach name : run_command(list_folder, core_folder / 'src', check: true).stdout().split()
  if not name.startswith('.') and name.split('.')[-1] in ['c', 'S', 'h']
    # Meson configures again, and so finds a new source, when a file that it has read changes.
    fs.read('src' / name)
    core_sources += name.endswith('.c') ? files('src' / name) : []
    core_cortex_m_sources += name.endswith('.h') ? [] : files('src' / name)
  endif
endforeach
core_host_sources = core_sources + files('host/cysp_port_sim.c')

# The core for host programs, with the default settings.
core_host_lib = static_library('cycspan_core', core_host_sources,
  include_directories: core_include, dependencies: hal_sim_dep,
  build_by_default: is_standalone, install: is_standalone)
core_host_dep = declare_dependency(
  include_directories: core_include, dependencies: hal_sim_dep, link_whole: core_host_lib)
meson.override_dependency('cycspan-host', core_host_dep)

# For firmware. The sources join the target that depends on them, and so get its -mcpu and its
# CYSP_CFG_* settings.
section_flags = fs.read('flags/core-sections').split()
core_dep = declare_dependency(
  include_directories: core_include,
  sources: core_cortex_m_sources,
  compile_args: section_flags,
  link_args: section_flags)
meson.override_dependency('cycspan-core', core_dep)

instrument_flags = fs.read('flags/instrument-' + (cc.get_id() == 'gcc' ? 'gcc' : 'clang')).split()
hook_link_flags = fs.read('instrumented.ldflags').split()
meson.override_dependency('cycspan-instrument', declare_dependency(
  dependencies: core_dep, compile_args: instrument_flags, link_args: hook_link_flags))

foreach adapter : run_command(list_folder, core_folder / 'adapters', check: true).stdout().split()
  folder = 'adapters' / adapter
  if not fs.is_dir(folder)
    continue
  endif
  sources = []
  foreach name : run_command(list_folder, core_folder / folder, check: true).stdout().split()
    sources += name.endswith('.c') or name.endswith('.cpp') ? files(folder / name) : []
  endforeach
  meson.override_dependency('cycspan-' + adapter, declare_dependency(
    include_directories: folder, sources: sources, dependencies: core_dep))
endforeach
