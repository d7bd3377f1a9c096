host_sources += files('format.c', 'json.c', 'junit.c', 'markdown.c', 'table.c', 'wording.c')
