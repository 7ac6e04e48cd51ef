# SPDX-License-Identifier: GPL-2.0
# The program that loads a mount in the suite vm/faults-site.

test-programs: $(BUILD)/tests/workload
$(BUILD)/tests/workload: tools/testing/vm/faults-site/workload.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(WARNINGS) -pthread -o $@ $<
