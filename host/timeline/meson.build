host_sources += files('causes.c', 'recorder.c', 'rows.c', 'timeline.c', 'totals.c', 'tracer.c')
