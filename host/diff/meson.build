host_sources += files('books.c', 'budget_check.c', 'budget_read.c', 'copies.c', 'diff.c',
  'doubts.c', 'family.c', 'folds.c', 'folds_dwarf.c', 'match.c', 'moves.c', 'pace.c', 'pairs.c',
  'replacements.c')
