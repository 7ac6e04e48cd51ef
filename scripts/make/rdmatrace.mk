# SPDX-License-Identifier: GPL-2.0
# The rdmatrace command and its unit tests.

# Each of these is optional: "make BABELTRACE=" leaves it out.
BABELTRACE := $(call has_library,babeltrace2 >= 2.0)
NCURSES := $(call has_library,ncursesw)
# Version 1.0 changed how it reports errors.
LIBBPF := $(call has_library,libbpf >= 1.0)

RDMATRACE_LIBRARIES := libtraceevent libarchive libzstd zlib json-c libmnl \
	$(if $(BABELTRACE),babeltrace2) $(if $(NCURSES),ncursesw) $(if $(LIBBPF),libbpf)
rdmatrace_features := $(if $(LIBBPF),-DHAVE_LIBBPF) \
	$(if $(call has_library,libtraceevent >= 1.3),-DHAVE_TEP_LOGLEVEL)
# An empty array is NULL, and loops add its length to that. As in the kernel, a flag allows it.
rdmatrace_dialect := -std=gnu11 -fno-delete-null-pointer-checks
# Expanded on use, so that "make deps" works before these are installed.
RDMATRACE_CPPFLAGS = $(rdmatrace_dialect) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Itools/rdmatrace \
	-DRDMATRACE_VERSION='"$(VERSION)"' $(rdmatrace_features) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(RDMATRACE_LIBRARIES)))
RDMATRACE_LDLIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(RDMATRACE_LIBRARIES)) -lm -pthread

# The BPF programs. Optional too: "make CLANG=" leaves them out.
CLANG := $(shell echo '_Static_assert(__clang_major__ >= 12, "");' | \
	clang -target bpf -fsyntax-only -x c - 2>/dev/null && echo clang)
BPF_CFLAGS = -target bpf -mcpu=v3 -ffreestanding -std=gnu11 -O2 -g -fdebug-compilation-dir=. \
	-Itools/rdmatrace \
	-idirafter $(shell $(CC) -print-sysroot 2>/dev/null)/usr/include/$(shell $(CC) -print-multiarch) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libbpf))
bpf_sources := $(sort $(shell find tools/rdmatrace -name '*.bpf.c'))
bpf_objects := $(bpf_sources:%.c=$(BUILD)/obj/%.o)
rdmatrace_generated := $(bpf_sources:%.bpf.c=$(BUILD)/obj/%.image.o)

# A feature that is left out has a file that says so in the place of its own.
all_sources := $(sort $(shell find tools/rdmatrace -name '*.c' ! -name '*.bpf.c'))
unused_sources = $(if $(1),%/ctf_absent.c,tools/rdmatrace/input/ctf/%) \
	$(if $(NCURSES),%/top_screen_absent.c,%/top_screen.c)
rdmatrace_sources := $(filter-out $(call unused_sources,$(BABELTRACE)) tools/rdmatrace/lib/static/%,\
	$(all_sources))
static_sources := $(filter-out $(call unused_sources,),$(all_sources))
rdmatrace_objects := $(rdmatrace_sources:%.c=$(BUILD)/obj/%.o)
static_objects := $(static_sources:%.c=$(BUILD)/obj/%.o)
rdmatrace_commands := $(filter $(BUILD)/obj/tools/rdmatrace/cmd/%,$(rdmatrace_objects))
rdmatrace_archive := $(BUILD)/obj/librdmatrace.a

unit_sources := $(wildcard tools/testing/unit/*_test.c)
unit_objects := $(unit_sources:%.c=$(BUILD)/obj/%.o)
unit_tests := $(unit_sources:tools/testing/%.c=$(BUILD)/tests/%)

$(sort $(rdmatrace_objects) $(static_objects)) $(unit_objects): $(BUILD)/obj/%.o: %.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(RDMATRACE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(bpf_objects): $(BUILD)/obj/%.o: %.c
	$(call say,BPF,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_CFLAGS) $(filter-out -Wmissing-prototypes,$(WARNINGS)) -MMD -MP -c -o $@ $<

# NAME.bpf.c becomes NAME_agent_image, which is empty if it cannot be compiled.
$(rdmatrace_generated): $(BUILD)/obj/%.image.o: scripts/embed-bpf \
		$(and $(CLANG),$(LIBBPF),$(BUILD)/obj/%.bpf.o)
	$(Q)mkdir -p $(@D)
	$(Q)$< $(notdir $*) $(filter %.bpf.o,$^) >$(@:.o=.c)
	$(Q)$(CC) $(RDMATRACE_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $(@:.o=.c)

$(rdmatrace_archive): $(filter-out $(rdmatrace_commands),$(rdmatrace_objects)) $(rdmatrace_generated)
	$(Q)rm -f $@
	$(Q)$(AR) rcs $@ $^

define note_features
$(call note_without,$(NCURSES),ncursesw,top needs --batch)
$(call note_without,$(LIBBPF),libbpf 1.0,top has no BPF source)
$(call note_without,$(CLANG),clang 12,top has no BPF source)
endef

$(BUILD)/bin/rdmatrace: $(rdmatrace_commands) $(rdmatrace_archive)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(RDMATRACE_LDLIBS)
	$(call note_without,$(BABELTRACE),libbabeltrace2,it cannot read the traces of programs)
	$(note_features)

# The same objects, but for CTF. It is stripped, since it is made to be copied.
# libarchive needs libxml2 only for the xar format, which the linker drops.
static_libraries = $(shell $(PKG_CONFIG) --static --libs \
	$(filter-out babeltrace2 libmnl,$(RDMATRACE_LIBRARIES)))
.PHONY: static
static: $(BUILD)/static/rdmatrace
$(BUILD)/static/rdmatrace: $(static_objects) $(rdmatrace_generated)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections,--wrap=getpwuid,--wrap=dlopen \
		-o $@ $^ $(filter-out -lxml2,$(static_libraries)) -lm -pthread
	$(note_features)

# A test that needs more libraries sets UNIT_LDLIBS for its own target.
$(unit_tests): $(BUILD)/tests/%: $(BUILD)/obj/tools/testing/%.o $(rdmatrace_archive)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(UNIT_LDLIBS) $(RDMATRACE_LDLIBS) -lcmocka

tools: $(if $(rdmatrace_commands),$(BUILD)/bin/rdmatrace,$(rdmatrace_archive))
test-programs: tools static $(unit_tests)

-include $(all_sources:%.c=$(BUILD)/obj/%.d) $(unit_objects:.o=.d) $(bpf_objects:.o=.d)
