# SPDX-License-Identifier: GPL-2.0
# What the tests and the benchmark of the NFS events need.

.PHONY: fault-module bench-nfs-events bench-site

stock-modules: fault-module
fault-module: $(kernel_needs)
	$(Q)for kdir in $(kernel_dirs); do \
		release=$$(cut -d'"' -f2 "$$kdir/include/generated/utsrelease.h"); \
		dir=$(abspath $(BUILD))/faults/$$release; \
		[ ! $$dir/rdma-faults.ko -nt tools/testing/modules/rdma-faults.c ] || continue; \
		printf '  %-8s%s\n' KBUILD "$$release, test faults"; \
		mkdir -p $$dir && cp tools/testing/modules/* $$dir && \
		MAKEFLAGS= make -s -C "$$kdir" M=$$dir CONFIG_DEBUG_INFO_BTF_MODULES= modules || exit; \
	done

$(BUILD)/bench/timed-io: tools/testing/bench/timed-io.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(WARNINGS) -static -o $@ $<

bench: bench-nfs-events
bench-nfs-events: instrumented-modules $(BUILD)/bench/timed-io
	$(Q)tools/testing/bench/nfs-events $(RELEASES)

bench: bench-site
bench-site: $(BUILD)/bin/rdmatrace
	$(Q)tools/testing/bench/site
