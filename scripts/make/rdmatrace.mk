# SPDX-License-Identifier: GPL-2.0
# The rdmatrace command and its unit tests.

# Optional: "make LIBBPF=" leaves it out. Version 1.0 changed how it reports errors.
LIBBPF := $(shell pkg-config --exists 'libbpf >= 1.0' 2>/dev/null && echo y)
RDMATRACE_LIBRARIES := libtraceevent libtracefs libarchive libzstd zlib json-c ncursesw \
	babeltrace2 libmnl $(if $(LIBBPF),libbpf)
# Expanded on use, so that "make deps" works before these are installed.
RDMATRACE_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Itools/rdmatrace \
	-DRDMATRACE_VERSION='"$(VERSION)"' $(if $(LIBBPF),-DHAVE_LIBBPF) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(RDMATRACE_LIBRARIES)))
RDMATRACE_LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(RDMATRACE_LIBRARIES)) -lm -pthread

rdmatrace_sources := $(sort $(shell find tools/rdmatrace -name '*.c'))
rdmatrace_objects := $(rdmatrace_sources:%.c=$(BUILD)/obj/%.o)
rdmatrace_commands := $(filter $(BUILD)/obj/tools/rdmatrace/cmd/%,$(rdmatrace_objects))
rdmatrace_archive := $(BUILD)/obj/librdmatrace.a

unit_sources := $(wildcard tools/testing/unit/*_test.c)
unit_objects := $(unit_sources:%.c=$(BUILD)/obj/%.o)
unit_tests := $(unit_sources:tools/testing/%.c=$(BUILD)/tests/%)

$(rdmatrace_objects) $(unit_objects): $(BUILD)/obj/%.o: %.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(RDMATRACE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(rdmatrace_archive): $(filter-out $(rdmatrace_commands),$(rdmatrace_objects))
	$(Q)rm -f $@
	$(Q)$(AR) rcs $@ $^

$(BUILD)/bin/rdmatrace: $(rdmatrace_commands) $(rdmatrace_archive)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(RDMATRACE_LDLIBS)

# A test that needs more libraries sets UNIT_LDLIBS for its own target.
$(unit_tests): $(BUILD)/tests/%: $(BUILD)/obj/tools/testing/%.o $(rdmatrace_archive)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(UNIT_LDLIBS) $(RDMATRACE_LDLIBS) -lcmocka

tools: $(if $(rdmatrace_commands),$(BUILD)/bin/rdmatrace,$(rdmatrace_archive))
test-programs: tools $(unit_tests)

-include $(rdmatrace_objects:.o=.d) $(unit_objects:.o=.d)
