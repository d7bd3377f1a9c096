hal_sim_include = include_directories('include')
hal_sim_sources = files(
  'src/bus.c',
  'src/cache_monitor.c',
  'src/clock.c',
  'src/counters.c',
  'src/cpu.c',
  'src/dwt.c',
  'src/exceptions.c',
  'src/itm.c',
  'src/mpu.c',
  'src/npu.c',
  'src/nvic.c',
  'src/pmu.c',
  'src/presets.c',
  'src/scb.c',
  'src/systick.c',
  'src/timer.c',
)
hal_sim_lib = static_library('cycspan_sim', hal_sim_sources, include_directories: hal_sim_include,
  build_by_default: is_standalone, install: is_standalone)
hal_sim_dep = declare_dependency(include_directories: hal_sim_include, link_with: hal_sim_lib)
meson.override_dependency('cycspan-sim', hal_sim_dep)
