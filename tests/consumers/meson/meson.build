# SPDX-License-Identifier: MIT
project('firmware', 'c', 'cpp', default_options: ['buildtype=minsize', 'b_staticpic=false'])

cpu = ['-mcpu=cortex-m0plus', '-mthumb']
add_project_arguments(cpu, language: ['c', 'cpp'])
board = include_directories('board')
port = static_library('port', 'app/switch.c', include_directories: board)

executable('firmware.elf', 'app/main.c', 'app/filter.cc', 'board/startup.c',
  dependencies: dependency('cycspan-instrument', fallback: 'cycspan'),
  c_args: '-DCYSP_CFG_FUNCTIONS=32',
  include_directories: board,
  link_whole: port,
  link_args: cpu + ['-T', meson.current_source_dir() / 'board/board.ld'])
