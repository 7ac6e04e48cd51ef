# SPDX-License-Identifier: GPL-2.0
# The libibverbs and libfabric probes.

LIBDIR ?= $(PREFIX)/lib
# Each is optional: "make LTTNG=n" leaves it out.
PROBES := $(and $(call has_library,libibverbs),$(call has_header,sys/sdt.h))
FABRIC := $(call has_library,libfabric >= 1.11)
LTTNG ?= $(call has_library,lttng-ust >= 2.12)
override PROBES := $(filter y,$(PROBES))
override FABRIC := $(filter y,$(FABRIC))
override LTTNG := $(filter y,$(LTTNG))

PROBES_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -iquote tools/probes -iquote tools \
	-DRDMATRACE_VERSION='"$(VERSION)"'
# The providers' tables point into these libraries for good, so they are never unloaded.
probes_ldflags = -shared -pthread -Wl,-z,defs,-z,nodelete,-z,now,--as-needed,-soname,$(@F)

probes_objects := $(patsubst %.c,$(BUILD)/obj/%.o,\
	$(wildcard $(addprefix tools/probes/,core/*.c verbs/*.c $(if $(FABRIC),fabric/*.c,fabric_absent.c))))
probes_lttng_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/probes/lttng/*.c))
probes_libraries := $(BUILD)/lib/librdmatrace-probes.so \
	$(if $(LTTNG),$(BUILD)/lib/librdmatrace-lttng.so)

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
		$$($(PKG_CONFIG) --libs lttng-ust) -llttng-ust-tracepoint -ldl

# libfabric loads only names that end so. As one file, both layers share their state.
$(BUILD)/lib/librdmatrace-fi.so: | $(BUILD)/lib/librdmatrace-probes.so
	$(Q)ln -sf librdmatrace-probes.so $@

.PHONY: probes install-probes uninstall-probes
tools: probes
install: install-probes
ifeq ($(PROBES),y)
probes: $(probes_libraries) $(if $(FABRIC),$(BUILD)/lib/librdmatrace-fi.so)
	$(call note_without,$(FABRIC),libfabric 1.11,no record --fabric)
	$(call note_without,$(LTTNG),LTTng-UST 2.12,no record --verbs; the probes have only USDT)

install-probes: probes
	$(Q)install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/rdmatrace" $(probes_libraries)
	$(if $(FABRIC),$(Q)ln -sf librdmatrace-probes.so "$(DESTDIR)$(LIBDIR)/rdmatrace/librdmatrace-fi.so")
else
probes install-probes:
	$(call note_without,,libibverbs or sys/sdt.h,no probes for programs)
endif

uninstall: uninstall-probes
uninstall-probes:
	$(Q)rm -f $(foreach name,probes lttng fi,"$(DESTDIR)$(LIBDIR)/rdmatrace/librdmatrace-$(name).so")
	$(Q)rmdir "$(DESTDIR)$(LIBDIR)/rdmatrace" 2>/dev/null || true

-include $(probes_objects:.o=.d) $(probes_lttng_objects:.o=.d)
