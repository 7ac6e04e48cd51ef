# SPDX-License-Identifier: GPL-2.0

.PHONY: demo
demo:
	$(Q)scripts/deps build lab
	$(Q)scripts/lab/prepare
	+$(Q)$(parallel_make) tools instrumented-modules \
		DRIVERS='xprtrdma rnbd nvme-rdma nvmet-rdma' RELEASES=$$(scripts/lab/releases | tail -n1)
	$(call say,BOOT,a guest; this takes about a minute without KVM)
	$(Q)rm -rf $(BUILD)/demo
	$(Q)APPEND=loglevel=1 scripts/lab/boot $(BUILD)/demo scripts/demo/guest
	$(Q)scripts/demo/show $(BUILD)/demo
