# SPDX-License-Identifier: GPL-2.0
#
# The kernel modules. Documentation/kernels.rst describes the variables.

LAB_SRC := $(LAB)/root/usr/src

# Expanded by the shell, because the lab may not exist when make starts.
ifneq ($(KDIR),)
kernel_dirs := '$(KDIR)'
else ifneq ($(KSRC),)
kernel_dirs := '$(if $(wildcard $(KSRC)/Module.symvers),$(KSRC),/lib/modules/$(shell uname -r)/build)'
else
kernel_dirs := $$(printf '$(LAB_SRC)/linux-headers-%s\n' $(or $(RELEASES),$$(scripts/lab/releases)))
kernel_needs := lab
kernel_cache := --cache $(LAB)/sources
kernel_images := --vmlinux-dir $(LAB)
endif

kernel_flags = --build $(BUILD) $(kernel_cache) $(if $(KSRC),--ksrc '$(KSRC)')

# $(call each_kernel,COMMAND,ARGUMENTS)
each_kernel = for kdir in $(kernel_dirs); do $(1) --kdir "$$kdir" $(kernel_flags) $(2) || exit; done
build_modules = $(call each_kernel,scripts/kernel/build-modules,$(kernel_images) \
	$(if $(JOBS),-j$(JOBS)) $(1))
build_selected = drivers=$$(scripts/kernel/selected-drivers $(DRIVERS)) && \
	$(call build_modules,$(if $(WERROR),--werror) $(1) $$drivers)

.PHONY: instrumented-modules stock-modules check-rules lint-kernel patches check-patches
.PHONY: menuconfig defconfig
modules: instrumented-modules
test-programs: instrumented-modules stock-modules
lint: lint-kernel

instrumented-modules: $(kernel_needs)
	$(Q)$(call build_selected,$(if $(DRIVERS),,--prune))

# For tests: Debian's kernels have a stock rpcrdma.ko, but no RNBD.
stock-modules: $(kernel_needs)
	$(Q)$(call build_modules,--stock $(or $(DRIVERS),rnbd rtrs))

check-rules: $(kernel_needs)
	$(Q)$(call build_selected,--check-rules)

lint-kernel: $(kernel_needs)
	$(Q)$(call build_selected,--sparse)

make_patches = drivers=$$(scripts/kernel/selected-drivers $(DRIVERS)) && \
	$(call each_kernel,scripts/kernel/make-patches,$(1) $$drivers)

patches: $(kernel_needs)
	$(Q)$(call make_patches)

# Slow, so not part of "make check".
check-patches: $(kernel_needs)
	$(Q)$(call make_patches,--compile $(if $(JOBS),-j$(JOBS)))

menuconfig:
	$(Q)/usr/bin/python3 -m menuconfig Kconfig

defconfig:
	$(Q)/usr/bin/python3 -m alldefconfig Kconfig
