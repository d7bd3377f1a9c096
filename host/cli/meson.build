cli_sources = files('check.c', 'console.c', 'destination.c', 'emulation.c', 'firmware_options.c', 'input.c', 'main.c', 'options.c', 'quoting.c',
  'report.c', 'run.c', 'terminal.c', 'values.c', 'verify.c')
cli_sources += files('capture.c', 'diff.c')
cli_sources += files('help.c')
cli_sources += files('view_options.c')
