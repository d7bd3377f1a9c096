# SPDX-License-Identifier: MIT
# For GNU Make. Include it before the rule that links, and see docs/porting.md.

CYCSPAN_CORE := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
CYCSPAN_BUILD ?= $(or $(BUILD_DIR),build)/cycspan-core
CYCSPAN_OPTIMISE ?= @$(CYCSPAN_CORE)/flags/core-optimise
CYCSPAN_COMPILER ?= $(if $(findstring clang,$(CC)),clang,gcc)

cycspan_adapters := $(addprefix $(CYCSPAN_CORE)/adapters/,$(CYCSPAN_ADAPTERS))
$(foreach folder,$(cycspan_adapters),$(if $(wildcard $(folder)),,$(error CYCSPAN_ADAPTERS: there is no $(folder))))
CYCSPAN_SOURCES := $(wildcard $(CYCSPAN_CORE)/src/*.[cS] \
  $(addsuffix /*.c,$(cycspan_adapters)) $(addsuffix /*.cpp,$(cycspan_adapters)))
CYCSPAN_OBJECTS := $(patsubst $(CYCSPAN_CORE)/%,$(CYCSPAN_BUILD)/%.o,$(CYCSPAN_SOURCES))
CYCSPAN_INCLUDES := $(addprefix -I,$(CYCSPAN_CORE)/include $(cycspan_adapters))
CYCSPAN_INSTRUMENT = $(CYCSPAN_INCLUDES) @$(CYCSPAN_CORE)/flags/instrument-$(CYCSPAN_COMPILER)
CYCSPAN_LDFLAGS := @$(CYCSPAN_CORE)/instrumented.ldflags @$(CYCSPAN_CORE)/flags/core-sections

# $(call cycspan_compile,COMPILER AND FLAGS). The firmware's warnings are for its own code.
define cycspan_compile
@mkdir -p $(@D)
$(1) $(CPPFLAGS) $(TARGET_ARCH) $(CYCSPAN_INCLUDES) $(CYCSPAN_OPTIMISE) @$(CYCSPAN_CORE)/flags/core-sections -w -c $< -o $@
endef

# Pattern rules, so that none becomes the default goal. A makefile holds settings, so a change to
# one rebuilds the core.
cycspan_inputs := $(MAKEFILE_LIST) $(wildcard $(addprefix $(CYCSPAN_CORE)/, \
  flags/* src/*.h include/*.h include/cycspan/* adapters/*/*.h))
$(CYCSPAN_BUILD)/%.c.o: $(CYCSPAN_CORE)/%.c $(cycspan_inputs)
	$(call cycspan_compile,$(CC) $(CFLAGS))
$(CYCSPAN_BUILD)/%.S.o: $(CYCSPAN_CORE)/%.S $(cycspan_inputs)
	$(call cycspan_compile,$(CC) $(CFLAGS))
$(CYCSPAN_BUILD)/%.cpp.o: $(CYCSPAN_CORE)/%.cpp $(cycspan_inputs)
	$(call cycspan_compile,$(CXX) $(CXXFLAGS))
