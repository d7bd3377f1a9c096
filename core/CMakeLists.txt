# SPDX-License-Identifier: MIT
# cycspan::core is no library of its own. Its sources join the executable that links it, and so get
# that target's -mcpu and CYSP_CFG_* settings, wherever they were set.
cmake_minimum_required(VERSION 3.19...3.25)
if(TARGET cycspan::core)
  return()
endif()
if(NOT CMAKE_C_COMPILER_LOADED)
  message(FATAL_ERROR "cycspan's core is C: add it after a project() that has the language C.")
endif()
include(cmake/instrument.cmake)

# cycspan::<name>, with the sources for the executable and the headers of `include_folder`.
function(_cycspan_add name include_folder)
  add_library(cycspan_${name} INTERFACE)
  add_library(cycspan::${name} ALIAS cycspan_${name})
  target_include_directories(cycspan_${name} INTERFACE "${include_folder}")
  foreach(source IN LISTS ARGN)
    target_sources(cycspan_${name} INTERFACE
      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${source}>")
  endforeach()
  set_property(GLOBAL APPEND PROPERTY CYCSPAN_SOURCES ${ARGN})
endfunction()

_cycspan_core_sources(sources)
_cycspan_add(core "${CMAKE_CURRENT_LIST_DIR}/include" ${sources})
# With LTO it is the link that makes the code, and unused parts must still be dropped.
_cycspan_read_flags(sections flags/core-sections)
target_link_options(cycspan_core INTERFACE ${sections})

file(GLOB adapters RELATIVE "${CMAKE_CURRENT_LIST_DIR}/adapters" adapters/*)
foreach(adapter IN LISTS adapters)
  file(GLOB sources CONFIGURE_DEPENDS adapters/${adapter}/*.c adapters/${adapter}/*.cpp)
  _cycspan_add(${adapter} "${CMAKE_CURRENT_LIST_DIR}/adapters/${adapter}" ${sources})
  target_link_libraries(cycspan_${adapter} INTERFACE cycspan_core)
endforeach()

# A source's properties hold in one directory, and any directory may have an executable.
function(_cycspan_set_source_flags directory)
  get_property(sources GLOBAL PROPERTY CYCSPAN_SOURCES)
  _cycspan_core_flags(flags)
  # The firmware's warnings and precompiled headers are for its own code.
  list(APPEND flags -w)
  set_source_files_properties(${sources} DIRECTORY "${directory}" PROPERTIES
    COMPILE_OPTIONS "${flags}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  # By way of the C compiler, as many projects have no ASM language, or give it no -mcpu.
  list(FILTER sources INCLUDE REGEX "\\.S$")
  set_source_files_properties(${sources} DIRECTORY "${directory}" PROPERTIES
    LANGUAGE C COMPILE_OPTIONS "${flags};-xassembler-with-cpp")

  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _cycspan_set_source_flags("${child}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
  CALL _cycspan_set_source_flags "${CMAKE_SOURCE_DIR}")
