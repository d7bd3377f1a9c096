host_sources += files('calls.c', 'figures.c', 'format.c', 'layout.c', 'loop.c', 'output.c',
  'ranking.c', 'table.c',
  'wording.c')
host_sources += files('escape.c', 'graph.c', 'markdown.c', 'tree.c')
host_sources += files('snapshots.c')
host_sources += files('operators.c')
host_sources += files('counters.c')
host_sources += files('halt.c')
host_sources += files('diff_format.c', 'diff_table.c', 'diff_wording.c')
subdir('html')
