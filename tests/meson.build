# With -Dtests=auto, each kind of test is left out if its tools are missing.
cmocka = dependency('cmocka', required: get_option('tests'))
pytest = find_program('pytest-3', required: get_option('tests'))
arm_gcc = find_program('arm-none-eabi-gcc', required: get_option('tests'))
clang = find_program('clang', required: get_option('tests'))
qemu = find_program('qemu-system-arm', required: get_option('tests'))

if cmocka.found()
  subdir('unit')
endif

can_run_firmware = arm_gcc.found() and qemu.found()
if can_run_firmware
  # Tells tests/harness, which the benchmarks use too, where things are.
  firmware_environment = environment({
    'CYCSPAN': cycspan.full_path(),
    'CYCSPAN_MESON_BUILD': meson.project_build_root(),
    'CYCSPAN_CACHE': meson.project_build_root() / 'firmware-cache',
    'PYTHONPATH': [meson.current_source_dir() / 'harness',
      meson.project_source_root() / 'bench'],
  })
  if pytest.found() and clang.found()
    subdir('cli')
  endif
endif
