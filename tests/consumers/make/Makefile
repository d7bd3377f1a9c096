# SPDX-License-Identifier: MIT
include cycspan/core/cycspan.mk

CC = arm-none-eabi-gcc
CXX = arm-none-eabi-g++
TARGET_ARCH = -mcpu=cortex-m33 -mthumb -mfpu=fpv5-sp-d16 -mfloat-abi=hard
CPPFLAGS = -Iboard -DCYSP_CFG_FUNCTIONS=32
CFLAGS = -Og -g -flto
CXXFLAGS = $(CFLAGS) -fno-exceptions

firmware.elf: app/main.o app/filter.o app/switch.o board/startup.o $(CYCSPAN_OBJECTS)
	$(CC) $(TARGET_ARCH) $(CFLAGS) $(LDFLAGS) $(CYCSPAN_LDFLAGS) -T board/board.ld $^ -o $@

app/main.o app/filter.o: CPPFLAGS += $(CYCSPAN_INSTRUMENT)
