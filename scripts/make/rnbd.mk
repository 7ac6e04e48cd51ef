# SPDX-License-Identifier: GPL-2.0
#
# What the tests and the benchmark of the RNBD and RTRS events need.

test-programs: $(BUILD)/tests/rtrs-peer

$(BUILD)/tests/rtrs-peer: tools/testing/vm/rnbd/rtrs-peer.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< -lrdmacm -libverbs

.PHONY: bench-rnbd-events
bench: bench-rnbd-events
bench-rnbd-events: instrumented-modules stock-modules $(BUILD)/bench/timed-io
	$(Q)tools/testing/bench/block-events RNBD $(RELEASES)
