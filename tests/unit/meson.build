host = {'dependencies': [host_dep, hal_sim_dep]}
sim = {'dependencies': [hal_sim_dep]}

# One line a suite: 'NAME' builds test_NAME.c. Beside 'dependencies', a suite may add 'sources',
# 'c_args', 'include_directories' and 'link_args', or name another 'main' file, as in
#   'ring_small': sim + {'main': 'test_ring.c', 'c_args': ['-DSIZE=4']},
suites = {
  'sim': sim,
  'decode': host,
  'flash': host,
  'text': host,
  'timing': host,
}

# The function profiler, on a stack that core_rig.c makes up. Each build: its settings, its suites.
rig_sources = files('core_rig.c')
rig_args = ['-include' + meson.current_source_dir() / 'core_stack.h']
# These need no library: an index or a shift out of range stops the suite. GCC mistakes their
# code for conversions, which the core's other builds check.
traps = ['-fsanitize=bounds,shift,signed-integer-overflow', '-fsanitize-undefined-trap-on-error',
  '-Wno-sign-conversion']
foreach build, parts : {
  'default': [[], ['bounds', 'calls', 'clocks', 'contexts', 'model', 'notices', 'wraps']],
  'small': [['FUNCTIONS=4', 'DEPTH=32', 'CONTEXTS=3'], ['limits', 'edges']],
  'narrow': [['EVENTS=8'], ['events', 'model', 'notices']],
  'totals': [['EVENTS=5', 'EVENT_TOTALS=1', 'CALL_DETAILS=1'], ['events', 'model']],
  'chained': [['EVENTS=4', 'EVENT_TOTALS=1'], ['events', 'model']],
  'wall': [['WALL_CLOCK=1'], ['model', 'wall']],
  'trace': [['TRACE=18'], []],
  'protected': [['PROTECTED_RAM=1'], []],
}
  settings = []
  foreach setting : parts[0]
    settings += '-DCYSP_CFG_' + setting
  endforeach
  rig = declare_dependency(dependencies: host_dep, compile_args: settings,
    link_with: static_library('rig_' + build, core_host_sources, rig_sources,
      c_args: rig_args + settings + traps, dependencies: host_dep))
  foreach topic : parts[1]
    suites += {'core_@0@_@1@'.format(topic, build):
      {'main': 'test_core_@0@.c'.format(topic), 'dependencies': [rig]}}
  endforeach
  set_variable('rig_' + build, {'dependencies': [rig]})
endforeach

# Call counts and OpenMV's adapter: each build's suite, settings and further sources.
openmv = files('../../core/adapters/openmv/omv_profiler.c')
foreach build, parts : {
  'call_counts': ['call_counts', ['-DCYSP_CFG_CALL_COUNTS=8', '-DCYSP_CFG_ARCS=12'], []],
  'openmv': ['openmv', ['-DOMV_PROFILER_ENABLE=1', '-DOMV_PROFILER_IRQ_ENABLE=0'], openmv],
  'openmv_events': ['openmv',
    ['-DOMV_PROFILER_ENABLE=1', '-DOMV_PROFILER_IRQ_ENABLE=1', '-DCYSP_CFG_EVENTS=8'], openmv],
}
  suites += {build: {'main': 'test_@0@.c'.format(parts[0]), 'c_args': rig_args + parts[1],
    'sources': [core_host_sources, rig_sources, parts[2]], 'dependencies': [host_dep]}}
endforeach

suites += {
  'hw': rig_default,
  'hw_beside_narrow': rig_totals + {'main': 'test_hw.c'},
  'hw_edges': rig_default,
  'constants': rig_default,
  'counter_bounds': rig_default,
  'dump': rig_default,
  'dump_code': rig_trace,
  'operators': rig_default,
  'operator_edges': rig_default,
  'print': rig_default,
  'protected': rig_protected,
  'sim_registers': rig_default,
  'span_bounds': rig_default,
  'stats': rig_default,
  'text_bounds': rig_default,
  'trace_ring': rig_trace + {'main': 'test_trace.c'},
  'month': rig_default + {'suite': 'long'},
  'month_chained': rig_chained + {'main': 'test_month.c', 'suite': 'long'},
  'month_narrow': rig_narrow + {'main': 'test_month.c', 'suite': 'long'},
  'snapshot': rig_default,
  'neuralspot': rig_default + {
    'sources': files('../../core/adapters/neuralspot/ns_cache_profile.c',
      '../../core/adapters/neuralspot/ns_perf_profile.c'),
    'include_directories': include_directories('../../core/adapters/neuralspot'),
    'c_args': ['-DAM_PART_APOLLO4P']},
}

px4 = rig_default + {'c_args': rig_args,
  'sources': files('../../core/adapters/px4/perf_counter.c'),
  'include_directories': include_directories('../../core/adapters/px4')}
suites += {'counters': px4, 'counter_edges': px4}

foreach name, suite : suites
  program = executable('test_' + name,
    suite.get('main', 'test_@0@.c'.format(name)), suite.get('sources', []),
    c_args: suite.get('c_args', []),
    link_args: suite.get('link_args', []),
    include_directories: suite.get('include_directories', []),
    dependencies: [cmocka, suite.get('dependencies', [])])
  test(name, program, suite: suite.get('suite', 'unit'), timeout: 300)
endforeach
