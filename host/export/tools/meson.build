host_sources += files('callgrind.c', 'csv.c', 'folded.c', 'gmon.c', 'position.c', 'pprof.c',
  'remarks.c', 'speedscope.c', 'stacks.c', 'trace.c')

# Generated code is not held to the project's warnings.
pprof_messages = custom_target('pprof_messages', input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@',
    '@INPUT@'])
protobuf = dependency('libprotobuf-c')
pprof_lib = static_library('pprof', pprof_messages, c_args: '-w', dependencies: protobuf)
host_libraries += declare_dependency(sources: pprof_messages[1], link_whole: pprof_lib,
  dependencies: protobuf)
