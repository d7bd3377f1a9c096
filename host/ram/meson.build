host_sources += files('file.c', 'find.c', 'profiler.c', 'ram.c', 'ring.c', 'sandbox.c')
