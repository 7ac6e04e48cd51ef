# SPDX-License-Identifier: GPL-2.0
#
# Each part of the project has a fragment in scripts/make/, which adds its own
# prerequisites to the targets declared here.

VERSION := 0.1.0
BUILD := build
LAB := $(BUILD)/lab
PREFIX ?= /usr/local

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

# V=1 shows the commands in full.
Q := $(if $(V),,@)
say = @printf '  %-8s%s\n' '$(1)' '$(2)'

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	    -Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers \
	    $(if $(WERROR),-Werror)

# For optional libraries. The first two give "y" or nothing.
PKG_CONFIG ?= pkg-config
has_library = $(shell $(PKG_CONFIG) --exists '$(1)' 2>/dev/null && echo y)
has_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo y)
# $(call note_without,SETTING,LIBRARY,WHAT IS LOST)
note_without = $(if $(1),,$(call say,NOTE,built without $(2): $(3)))

.PHONY: all tools modules test-programs lint bench install uninstall clean distclean
all: tools

include $(sort $(wildcard scripts/make/*.mk))

# The lab is kept: it takes a long download to make again.
clean:
	$(Q)rm -rf $(filter-out $(LAB),$(wildcard $(BUILD)/*))

distclean:
	$(Q)rm -rf $(BUILD) .config
