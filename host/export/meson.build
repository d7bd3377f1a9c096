host_sources += files('calls.c', 'figures.c', 'format.c', 'layout.c', 'loop.c', 'output.c',
  'ranking.c', 'table.c',
  'wording.c')
host_sources += files('brief.c', 'escape.c', 'graph.c', 'markdown.c', 'tree.c')
host_sources += files('callgrind.c', 'csv.c', 'folded.c', 'gmon.c', 'position.c', 'pprof.c',
  'remarks.c', 'speedscope.c', 'stacks.c', 'trace.c')
host_sources += files('snapshots.c')
host_sources += files('operators.c')
host_sources += files('counters.c')
host_sources += files('halt.c')
host_sources += files('diff_format.c', 'diff_json.c', 'diff_junit.c', 'diff_markdown.c',
  'diff_table.c', 'diff_wording.c')
host_sources += files('ranking_rest.c', 'views.c', 'view_annotate.c', 'view_groups.c',
  'view_inlined.c', 'view_neighbours.c', 'view_source.c', 'view_tree.c')
subdir('html')

# Generated code is not held to the project's warnings.
pprof_messages = custom_target('pprof_messages', input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@',
    '@INPUT@'])
protobuf = dependency('libprotobuf-c')
pprof_lib = static_library('pprof', pprof_messages, c_args: '-w', dependencies: protobuf)
host_libraries += declare_dependency(sources: pprof_messages[1], link_whole: pprof_lib,
  dependencies: protobuf)
