host_sources += files('cache.c', 'moment.c', 'probe.c', 'remote.c', 'serial.c', 'target.c',
  'wait.c')
