host_sources += files('array.c', 'error.c', 'file.c', 'number.c', 'suggest.c', 'text.c')
host_sources += files('put.c')
host_sources += files('path.c')
