host_sources += files('choose.c', 'code.c', 'field.c', 'halt.c', 'json_read.c', 'json_rows.c',
  'json_write.c', 'library.c', 'locate.c', 'loop.c', 'names.c', 'operators.c', 'profile.c',
  'schema.c', 'twins.c')
