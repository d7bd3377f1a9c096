# SPDX-License-Identifier: MIT
# For firmware that takes this repository by FetchContent or add_subdirectory. Meson builds the command.
cmake_minimum_required(VERSION 3.19...3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  message(FATAL_ERROR "This file is for firmware to include: see docs/porting.md. "
    "To build the command, run: meson setup build && meson install -C build")
endif()
add_subdirectory(core)
