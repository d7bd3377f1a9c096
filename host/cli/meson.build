cli_sources = files('capture.c', 'check.c', 'console.c', 'destination.c', 'diff.c', 'emulation.c',
  'firmware_options.c', 'help.c', 'input.c', 'main.c', 'options.c', 'output.c', 'quoting.c',
  'report.c', 'run.c', 'terminal.c', 'values.c', 'verify.c', 'view_options.c')
