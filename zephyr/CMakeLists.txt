# SPDX-License-Identifier: MIT
# Zephyr links its executable more than once, from libraries that share its flags. So here the core
# is one of those libraries, and cycspan::core has nothing to add.
set(core "${CMAKE_CURRENT_LIST_DIR}/../core")
zephyr_include_directories("${core}/include" "${core}/adapters/zephyr")

if(NOT CONFIG_CYCSPAN)
  # The application builds as it is, with its calls compiled away.
  zephyr_compile_definitions(CYSP_CFG_ENABLE=0)
  function(cycspan_instrument)
  endfunction()
  return()
endif()

include("${core}/cmake/instrument.cmake")
add_library(cycspan_core INTERFACE)
add_library(cycspan::core ALIAS cycspan_core)

foreach(size FUNCTIONS DEPTH CONTEXTS)
  zephyr_compile_definitions(CYSP_CFG_${size}=${CONFIG_CYCSPAN_${size}})
endforeach()
if(CONFIG_USERSPACE)
  zephyr_compile_definitions(CYSP_CFG_PROTECTED_RAM=1)
endif()

_cycspan_core_sources(sources)
_cycspan_core_flags(flags)
zephyr_library_named(cycspan)
zephyr_library_sources(${sources})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${flags}")
target_compile_definitions(cycspan PRIVATE
  "$<FILTER:$<TARGET_PROPERTY:app,COMPILE_DEFINITIONS>,INCLUDE,^CYSP_CFG_>")
