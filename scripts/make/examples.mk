# SPDX-License-Identifier: GPL-2.0
# Rewrites the output shown in the manual's examples; the test cli/manual checks it.

.PHONY: refresh-examples
refresh-examples: $(BUILD)/bin/rdmatrace
	$(Q)tools/testing/output/examples --refresh
