host_sources += files('attributes.c', 'bare.c', 'disassembly.c', 'functions.c', 'image.c',
  'line_program.c', 'lines.c', 'scopes.c', 'symbol.c', 'units.c')
