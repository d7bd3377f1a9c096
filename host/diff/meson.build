host_sources += files('diff.c', 'doubts.c', 'family.c', 'match.c', 'symbol.c')
