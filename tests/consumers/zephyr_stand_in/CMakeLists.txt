# SPDX-License-Identifier: MIT
# Stands in for Zephyr's build, as far as a module and an application see it.
cmake_minimum_required(VERSION 3.20)
project(firmware C ASM)

add_library(zephyr_interface INTERFACE)
target_compile_options(zephyr_interface INTERFACE -mcpu=cortex-m4 -Os)
macro(zephyr_library_named name)
  set(library ${name})
  add_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC zephyr_interface)
endmacro()
function(zephyr_library_sources)
  target_sources(${library} PRIVATE ${ARGN})
endfunction()
function(zephyr_include_directories)
  target_include_directories(zephyr_interface INTERFACE ${ARGN})
endfunction()
function(zephyr_compile_definitions)
  target_compile_definitions(zephyr_interface INTERFACE ${ARGN})
endfunction()

zephyr_library_named(app)
add_subdirectory("${MODULE}/zephyr" module)

target_sources(app PRIVATE app/main.c)
target_compile_definitions(app PRIVATE CYSP_CFG_EVENTS=2 OWN=1)
cycspan_instrument(app)
