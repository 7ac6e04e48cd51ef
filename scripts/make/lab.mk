# SPDX-License-Identifier: GPL-2.0

.PHONY: lab
lab:
	$(Q)scripts/lab/prepare
