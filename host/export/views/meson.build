host_sources += files('annotate.c', 'groups.c', 'inlined.c', 'neighbours.c', 'source.c', 'tree.c',
  'views.c')
