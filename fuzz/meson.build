# Meson has one host compiler, so Clang runs in custom targets. Each library of code under test is
# built once, with sanitizers and coverage, and a target links only the files that it needs.
if not clang.found() or not cmocka.found() or not arm_gcc.found()
  subdir_done()
endif

root = meson.project_source_root()
sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
compile = [clang, '-std=c11', '-O1', '-g1', '-I' + root / 'core/include', '-I' + root / 'host',
  '-I' + root / 'hal_sim/include', '-I' + meson.project_build_root() / 'host', sanitizers,
  '-DPROJECT_ROOT="@0@"'.format(root), host_args, strict_warnings,
  '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
libraries = ['-lunicorn', '-liberty', '-ldw', '-lelf', '-ljansson', '-linih', '-lz', '-lm',
  '-lprotobuf-c']

core = core_host_sources + rig_sources + files('board.c')
small = rig_args + ['-include' + meson.current_source_dir() / 'cold_boot.h',
  '-DCYSP_CFG_FUNCTIONS=5', '-DCYSP_CFG_DEPTH=4', '-DCYSP_CFG_CONTEXTS=3', '-DCYSP_CFG_COUNTERS=3']

# Each library: its sources and their flags. The targets' shared files are in them too.
archives = {}
flags = {}
foreach name, library : {
  'host': [host_sources + files('profiles.c', 'readers.c'), []],
  'small': [core, small],
  'events': [core, small + ['-DCYSP_CFG_EVENTS=5', '-DCYSP_CFG_EVENT_TOTALS=1']],
  'narrow': [core, small + ['-DCYSP_PORT_HAS_DWT=0']],
  'trace': [core, small + ['-DCYSP_CFG_TRACE=16']],
}
  objects = []
  foreach source : library[0]
    object = '@0@_@1@'.format(name, source).split(':')[0].underscorify()
    objects += custom_target(input: source, output: object + '.o', depfile: object + '.d',
      depends: name == 'host' ? pprof_messages : [], command: compile + library[1])
  endforeach
  archives += {name: static_library('fuzz_' + name, objects, build_by_default: false)}
  flags += {name: library[1]}
endforeach

ram_firmware = []
foreach name, settings : {
  'functions': ['-mcpu=cortex-m4', '-DCYSP_CFG_FUNCTIONS=6', '-DCYSP_CFG_DEPTH=4'],
  'trace': ['-mcpu=cortex-m3', '-DCYSP_CFG_TRACE=32'],
}
  ram_firmware += custom_target(output: 'ram_@0@.elf'.format(name),
    input: ['firmware/busy.c', '../examples/board/startup.c', core_cortex_m_sources],
    command: [arm_gcc, '-O1', '-mthumb', '-ffreestanding', '-nostdlib', '-finstrument-functions',
      '-ffunction-sections', '-fdata-sections', '-Wl,--gc-sections', settings,
      '-DCYSP_CFG_CONTEXTS=3', '-DCYSP_CFG_COUNTERS=2', '-I' + root / 'core/include',
      '-I' + root / 'examples/board', '-T' + root / 'examples/board/board.ld', '@INPUT@', '-lgcc',
      '-o', '@OUTPUT@'])
endforeach

# A target's source, seeds and dictionary go by its name up to any underscore. It may name a 'core'
# library, more 'sources', 'link_args', what it 'needs', and how many 'runs' the short round has.
foreach name, target : {
  'table': {'core': 'small'},
  'stack': {'core': 'small', 'sources': ['model.c']},
  'stack_events': {'core': 'events', 'sources': ['model.c']},
  'stack_narrow': {'core': 'narrow', 'sources': ['model.c']},
  'widening': {'core': 'small'},
  'counters': {'core': 'small'},
  'operators': {'core': 'small'},
  'ring': {'core': 'trace'},
  'capture': {'sources': ['../host/cli/input.c'], 'runs': 1500},
  'ram': {'needs': ram_firmware, 'runs': 100,
    'link_args': ['-Wl,--wrap=ram_find_state,--wrap=ram_signature_address']},
  'swo': {'runs': 1000},
  'gdb': {'link_args': ['-Wl,--wrap=remote_connect,--wrap=wait_for']},
  'chip': {'runs': 1000},
  'budget': {},
  'profile': {'runs': 1000},
  'image': {},
  'semihost': {},
}
  library = target.get('core', 'host')
  objects = []
  foreach source : [name.split('_')[0] + '.c'] + target.get('sources', [])
    object = '@0@_@1@'.format(name, source).underscorify()
    objects += custom_target(input: source, output: object + '.o', depfile: object + '.d',
      command: compile + flags[library])
  endforeach
  program = custom_target(output: 'fuzz_' + name, build_by_default: true,
    input: [objects, archives[library], archives['host'], pprof_lib, hal_sim_lib],
    depends: target.get('needs', []),
    command: [clang, sanitizers, '-fuse-ld=lld', '@INPUT@', '-o', '@OUTPUT@', libraries,
      target.get('link_args', [])])
  test('fuzz_' + name, find_program('round'), suite: 'fuzz', timeout: 300,
    args: [program, '-seed=1', '-runs=@0@'.format(target.get('runs', 2000))])
endforeach
