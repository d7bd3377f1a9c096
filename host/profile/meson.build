host_sources += files('json_read.c', 'json_write.c', 'loop.c', 'names.c', 'profile.c', 'schema.c')
host_sources += files('operators.c')
host_sources += files('field.c', 'json_rows.c')
host_sources += files('choose.c', 'code.c', 'halt.c', 'library.c', 'locate.c')
