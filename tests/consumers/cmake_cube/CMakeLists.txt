# SPDX-License-Identifier: MIT
# As vendors' generators write it: every flag is on the firmware's own targets, an interface library
# lends sources, the drivers are an object library, and links have no keyword.
cmake_minimum_required(VERSION 3.19)
project(firmware C CXX ASM)

set(cpu -mcpu=cortex-m7 -mthumb -mfpu=fpv5-d16 -mfloat-abi=hard)
add_library(vendor INTERFACE)
target_include_directories(vendor INTERFACE board)
target_compile_options(vendor INTERFACE ${cpu} -Wall -Wframe-larger-than=48 -Werror)
add_library(generated INTERFACE)
target_sources(generated INTERFACE app/main.c app/switch.c board/startup.c)
add_library(drivers OBJECT app/filter.cc)
target_link_libraries(drivers vendor)

add_executable(firmware.elf)
target_compile_definitions(firmware.elf PRIVATE CYSP_CFG_FUNCTIONS=32)
target_link_options(firmware.elf PRIVATE ${cpu} -T "${CMAKE_SOURCE_DIR}/board/board.ld")
target_link_libraries(firmware.elf vendor generated drivers)

add_subdirectory(cycspan)
cycspan_instrument(firmware.elf EXCLUDE_FUNCTIONS SVC_Handler)
cycspan_instrument(drivers)
