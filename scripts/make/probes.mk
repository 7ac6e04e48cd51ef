# SPDX-License-Identifier: GPL-2.0
# The libibverbs and libfabric probes. LTTNG=n leaves out the LTTng back end,
# as happens by itself where LTTng-UST is not installed.

LIBDIR ?= $(PREFIX)/lib
ifndef LTTNG
LTTNG := $(shell pkg-config --atleast-version=2.13 lttng-ust 2>/dev/null && echo y)
endif

PROBES_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -iquote tools/probes -iquote tools \
	-DRDMATRACE_VERSION='"$(VERSION)"'
# The providers' tables point into these libraries for good, so they are never unloaded.
probes_ldflags = -shared -pthread -Wl,-z,defs,-z,nodelete,-z,now,--as-needed,-soname,$(@F)

probes_objects := $(patsubst %.c,$(BUILD)/obj/%.o,\
	$(wildcard $(addprefix tools/probes/,core/*.c verbs/*.c fabric/*.c)))
probes_lttng_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/probes/lttng/*.c))
probes_libraries := $(BUILD)/lib/librdmatrace-probes.so \
	$(if $(filter y,$(LTTNG)),$(BUILD)/lib/librdmatrace-lttng.so)

$(probes_objects) $(probes_lttng_objects): $(BUILD)/obj/%.o: %.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(PROBES_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden \
		-MMD -MP -c -o $@ $<

$(BUILD)/lib/librdmatrace-probes.so: tools/probes/exports.map $(probes_objects)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(probes_ldflags) -o $@ -Wl,--version-script=$^ -ldl

$(BUILD)/lib/librdmatrace-lttng.so: tools/probes/lttng/exports.map $(probes_lttng_objects)
	$(call say,LD,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(probes_ldflags) -o $@ -Wl,--version-script=$^ \
		$$(pkg-config --libs lttng-ust) -llttng-ust-tracepoint -ldl

# libfabric loads only names that end so. As one file, both layers share their state.
$(BUILD)/lib/librdmatrace-fi.so: | $(BUILD)/lib/librdmatrace-probes.so
	$(Q)ln -sf librdmatrace-probes.so $@

.PHONY: probes install-probes uninstall-probes
probes: $(probes_libraries) $(BUILD)/lib/librdmatrace-fi.so
tools: probes

install: install-probes
install-probes: probes
	$(Q)install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/rdmatrace" $(probes_libraries)
	$(Q)ln -sf librdmatrace-probes.so "$(DESTDIR)$(LIBDIR)/rdmatrace/librdmatrace-fi.so"

uninstall: uninstall-probes
uninstall-probes:
	$(Q)rm -f $(foreach name,probes lttng fi,"$(DESTDIR)$(LIBDIR)/rdmatrace/librdmatrace-$(name).so")
	$(Q)rmdir "$(DESTDIR)$(LIBDIR)/rdmatrace" 2>/dev/null || true

-include $(probes_objects:.o=.d) $(probes_lttng_objects:.o=.d)
