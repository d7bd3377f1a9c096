host_sources += files('calls.c', 'counters.c', 'halt.c', 'loop.c', 'operators.c', 'snapshots.c',
  'table.c', 'top.c')
