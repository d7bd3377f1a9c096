# SPDX-License-Identifier: MIT
# The toolchain's flags are in CMAKE_<LANG>_FLAGS, a library holds a setting, and there is no ASM.
cmake_minimum_required(VERSION 3.19)
project(firmware C CXX)

include(FetchContent)
FetchContent_Declare(cycspan GIT_REPOSITORY "${CYCSPAN_URL}" GIT_TAG main)
FetchContent_MakeAvailable(cycspan)

add_library(dsp STATIC app/filter.cc)
target_compile_definitions(dsp PRIVATE CYSP_CFG_FUNCTIONS=32)
cycspan_instrument(dsp)

add_executable(firmware.elf board/startup.c)
cycspan_instrument(firmware.elf EXCLUDE app/switch.c startup.c)
target_sources(firmware.elf PRIVATE app/main.c app/switch.c)
target_include_directories(firmware.elf PRIVATE board)
target_link_libraries(firmware.elf PRIVATE dsp)
target_link_options(firmware.elf PRIVATE -T "${CMAKE_SOURCE_DIR}/board/board.ld")
