host_sources += files('brief.c', 'escape.c', 'figures.c', 'graph.c', 'layout.c', 'markdown.c',
  'quotes.c', 'ranking.c', 'ranking_rest.c', 'tree.c', 'wording.c')
