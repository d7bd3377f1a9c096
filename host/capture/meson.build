host_sources += files('ardupilot.c', 'calls.c', 'capture.c', 'convert.c', 'counters.c', 'dump.c',
  'header.c', 'identity.c', 'line.c', 'operators.c', 'samples.c', 'snapshots.c', 'swo.c',
  'swo_packets.c', 'trace.c')
