host_sources += files('array.c', 'error.c', 'file.c', 'number.c', 'path.c', 'put.c', 'suggest.c',
  'text.c')
