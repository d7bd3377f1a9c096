# Every test_*.py here is one Meson test. The folder is listed when Meson configures, and
# scripts/test configures afresh, so a new file needs no registration.
listed = run_command('find', meson.current_source_dir(), '-name', 'test_*.py', check: true)

halts = executable('halts', '../oracle/halts.c', dependencies: host_dep)
sweep = executable('sweep', '../oracle/sweep.c', dependencies: host_dep)

foreach file : listed.stdout().strip().split('\n')
  name = import('fs').stem(file)
  test(name, pytest,
    args: ['-q', file, '--basetemp', meson.current_build_dir() / name],
    env: firmware_environment, depends: [cycspan, installed_targets, halts, sweep],
    suite: 'cli', timeout: 600, priority: 1)
endforeach
