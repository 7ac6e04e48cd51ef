# SPDX-License-Identifier: GPL-2.0
# The services and alert rules of record and top, and their benchmarks.

UNITDIR ?= $(PREFIX)/lib/systemd/system
live_units := $(patsubst tools/monitoring/%.in,%,$(wildcard tools/monitoring/*.service.in))
live_data := $(wildcard tools/monitoring/*.yml tools/monitoring/*.json)
node_exporter := $(BUILD)/node-exporter/usr/bin/prometheus-node-exporter

.PHONY: install-live uninstall-live bench-record-cost bench-top-cost bench-live-memory
install: install-live
uninstall: uninstall-live

# The units are installed, and not enabled.
install-live:
	$(call say,INSTALL,$(DESTDIR)$(UNITDIR))
	$(Q)mkdir -p '$(DESTDIR)$(UNITDIR)'
	$(Q)for unit in $(live_units); do \
		sed 's|@BINDIR@|$(BINDIR)|' tools/monitoring/$$unit.in >'$(DESTDIR)$(UNITDIR)'/$$unit && \
		chmod 644 '$(DESTDIR)$(UNITDIR)'/$$unit || exit; \
	done
	$(Q)install -D -m644 -t '$(DESTDIR)$(DATADIR)/rdmatrace' $(live_data)

uninstall-live:
	$(Q)rm -f $(addprefix '$(DESTDIR)$(UNITDIR)'/,$(live_units)) \
		$(addprefix '$(DESTDIR)$(DATADIR)/rdmatrace'/,$(notdir $(live_data)))
	$(Q)rmdir '$(DESTDIR)$(DATADIR)/rdmatrace' 2>/dev/null || true

test-programs: $(BUILD)/tests/monitoring/replay
$(BUILD)/tests/monitoring/replay: tools/testing/monitoring/replay.c $(BUILD)/obj/librdmatrace.a
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(RDMATRACE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(RDMATRACE_LDLIBS)

# Unpacked for a test, since to install the package would start a server.
stock-modules: $(node_exporter)
$(node_exporter):
	$(call say,UNPACK,prometheus-node-exporter)
	$(Q)rm -rf $(BUILD)/node-exporter && mkdir -p $(BUILD)/node-exporter
	$(Q)cd $(BUILD)/node-exporter && \
		apt-get -qq -o APT::Sandbox::User="$$(id -un)" download prometheus-node-exporter && \
		dpkg-deb -x prometheus-node-exporter_*.deb .

bench: bench-record-cost bench-top-cost bench-live-memory
bench-record-cost: tools instrumented-modules $(BUILD)/bench/timed-io
	$(Q)tools/testing/bench/record-cost $(RELEASES)

nfsdist := $(BUILD)/libbpf-tools/usr/sbin/nfsdist
$(nfsdist):
	$(call say,UNPACK,libbpf-tools)
	$(Q)rm -rf $(BUILD)/libbpf-tools && mkdir -p $(BUILD)/libbpf-tools
	$(Q)cd $(BUILD)/libbpf-tools && \
		apt-get -qq -o APT::Sandbox::User="$$(id -un)" download libbpf-tools && \
		dpkg-deb -x libbpf-tools_*.deb .

$(BUILD)/bench/empty-hook: tools/testing/bench/empty-hook.c
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lbpf

bench-top-cost: tools lab $(BUILD)/bench/timed-io $(BUILD)/bench/empty-hook $(nfsdist)
	$(Q)tools/testing/bench/top-cost $(RELEASES)

bench-live-memory: tools lab
	$(Q)tools/testing/bench/live-memory
