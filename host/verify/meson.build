host_sources += files('calls.c', 'compare.c', 'counter_truth.c', 'counters.c', 'hooks.c',
  'ledger.c', 'operator_ledger.c', 'operators.c', 'readings.c', 'sending.c', 'snapshots.c',
  'verify.c', 'watch.c')
