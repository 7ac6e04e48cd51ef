# SPDX-License-Identifier: GPL-2.0
#
# What the tests and the benchmark of the RNBD and RTRS events need.

test-programs: $(BUILD)/tests/rtrs-peer

$(BUILD)/tests/rtrs-peer: tools/testing/vm/rnbd/rtrs-peer.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< -lrdmacm -libverbs
