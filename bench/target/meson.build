ruler = executable('ruler', 'ruler.c', dependencies: dependency('unicorn'))

benchmark('target', find_program('python3'), args: files('figures.py'),
  env: firmware_environment, depends: ruler, timeout: 600, verbose: true)

benchmark('survey', find_program('python3'), args: files('survey.py'),
  env: firmware_environment, depends: ruler, timeout: 1800, verbose: true)

# The figures are exact counts, so a test can hold those that have limits.
test('target_limits', find_program('python3'), args: [files('figures.py'), '--limited'],
  env: firmware_environment, depends: ruler, timeout: 600)
