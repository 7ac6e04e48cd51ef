# SPDX-License-Identifier: GPL-2.0
# Set-up, the lab, the linters and the tests.

.PHONY: help deps lab lint-files check quickcheck check-jobs check-incidents check-platforms
.PHONY: platform-labs check-releases check-newest-kernel check-debug-kernel

# A make of its own, so that it sees what the step before it installed.
parallel_make = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(or $(JOBS),$(shell nproc)))

help:
	@echo 'Using it'
	@echo '  demo           set up, build, and trace NFS, RNBD, NVMe and verbs I/O in a guest'
	@echo '  deps           install host packages (DEPS=build: only those for tools)'
	@echo '  tools          the command and the probes; the default'
	@echo '  modules        the instrumented kernel modules (KSRC=, KDIR=, DRIVERS=)'
	@echo '  menuconfig     choose the drivers to instrument'
	@echo '  install        the command, probes and man pages (PREFIX=, DESTDIR=)'
	@echo '  uninstall      remove them'
	@echo '  static         the command as one file that needs no library, in build/static'
	@echo '  deb            Debian packages, in build/deb'
	@echo '  rpm            RPM packages, in build/rpm'
	@echo '  docs           the manual, in build/docs'
	@echo 'Working on it'
	@echo '  check          set up, build, lint, and run the tests'
	@echo '  quickcheck     the tests that need no guest'
	@echo '  check-jobs     Open MPI over soft-RoCE on two guests'
	@echo '  check-incidents  more faults and odd healthy loads, in guests'
	@echo '  check-install  the slow tests of packages and of a fresh host'
	@echo '  check-platforms  the slow tests on other releases and kernels, arm64 and KASAN'
	@echo '  lab            unpack the kernels and the root of the guests'
	@echo '  test-programs  build all that tools/testing/run needs'
	@echo '  refresh-examples  rewrite the output that the manual shows'
	@echo '  lint, bench    the linters; the benchmarks'
	@echo '  fuzz           fuzz the readers of trace.dat and text (FUZZ_SECONDS=)'
	@echo '  patches        a patch series for the kernel tree, in build/patches'
	@echo '  clean          remove what was built, but keep the lab; distclean removes it too'
	@echo 'V=1 shows commands in full, and WERROR=1 makes warnings errors.'

deps:
	$(Q)scripts/deps $(DEPS)

lab:
	$(Q)scripts/lab/prepare

lint: lint-files
lint-files: lab
	$(call say,LINT,all files)
	$(Q)scripts/lint

# For scripts/lint.
show-%:
	@:$(info $($*))

# The runner makes lint and docs, so that the tests run even if those fail.
check:
	$(Q)scripts/deps
	$(Q)scripts/lab/prepare
	+$(Q)$(parallel_make) WERROR=1 test-programs
	+$(Q)MAKE='$(MAKE) WERROR=1' tools/testing/run --make lint --make docs

quickcheck:
	+$(Q)$(parallel_make) -o instrumented-modules -o stock-modules test-programs
	$(Q)tools/testing/run --no-vm

check-jobs check-incidents: check-%:
	$(Q)scripts/deps
	$(Q)scripts/lab/prepare
	+$(Q)$(parallel_make) $(if $(filter jobs,$*),-o instrumented-modules) -o stock-modules test-programs
	$(Q)TESTS_DIR=$(CURDIR)/tools/testing/$* tools/testing/run

# One after another, since each uses both of the lab's slots.
check-platforms:
	+$(Q)$(MAKE) -j1 -k check-releases check-newest-kernel check-debug-kernel

platform-labs:
	$(Q)scripts/deps build lab test package platforms
	$(Q)scripts/lab/prepare
	$(Q)scripts/lab/prepare-platforms
	+$(Q)$(parallel_make) -o instrumented-modules -o stock-modules test-programs

check-releases: platform-labs
	$(Q)tools/testing/run --platforms

# $(call run_event_suites,LAB): our modules' own suites, on that lab's newest kernel.
run_event_suites = export LAB_SLOTS=$(abspath $(LAB)) LAB_DIR=$(abspath $(LAB))/$(1); \
	tools/testing/run -k "$$(scripts/lab/releases | tail -n1)" vm/nfs/ vm/rnbd/ vm/nvme

check-newest-kernel: platform-labs
	$(Q)scripts/lab/make-for-newest instrumented-modules stock-modules
	$(Q)$(call run_event_suites,platforms)
	$(Q)scripts/lab/make-for-newest check-patches

check-debug-kernel: platform-labs
	$(Q)scripts/lab/prepare-debug
	+$(Q)$(MAKE) WERROR=1 KDIR=$(abspath $(LAB))/debug/linux instrumented-modules stock-modules
	$(Q)export SLOWDOWN=5; $(call run_event_suites,debug)
