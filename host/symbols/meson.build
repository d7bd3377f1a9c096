host_sources += files('attributes.c', 'bare.c', 'functions.c', 'image.c', 'lines.c')
host_sources += files('line_program.c', 'units.c')
host_sources += files('disassembly.c', 'scopes.c', 'symbol.c')
