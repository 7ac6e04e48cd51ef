# SPDX-License-Identifier: GPL-2.0
# The programs that the tests and benchmarks of the probes trace.

probes_tests := $(BUILD)/tests/probes
probes_test_programs := $(addprefix $(probes_tests)/,\
	verbs_cases fabric_cases mock_cases mock_cases.so load_plugin mpi_ring)
probes_mock := $(probes_tests)/mock/libibverbs.so.1
probes_on_mock := $(probes_mock) -Wl,-rpath,'$$ORIGIN/mock'
probes_test_headers := $(wildcard tools/testing/probes/*.h)

# $(call probes_test_cc,FLAGS)
define probes_test_cc
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -pthread \
		-o $@ $< $(1) -ldl
endef

probes_mock_flags := -shared -fPIC -Wl,-soname,libibverbs.so.1 \
	-Wl,--version-script=tools/testing/probes/mock_verbs.map
$(probes_mock): tools/testing/probes/mock_verbs.c $(probes_test_headers)
	$(call probes_test_cc,$(probes_mock_flags))

$(probes_tests)/verbs_cases: probes_test_libraries := -libverbs
$(probes_tests)/fabric_cases: probes_test_libraries := -lfabric
$(probes_tests)/mpi_ring: probes_test_libraries = \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags --libs ompi-c))
$(probes_tests)/mock_cases $(probes_tests)/cost: probes_test_libraries := $(probes_on_mock)
$(probes_tests)/%: tools/testing/probes/%.c $(probes_test_headers) $(probes_mock)
	$(call probes_test_cc,$(probes_test_libraries))

$(probes_tests)/mock_cases.so: tools/testing/probes/mock_cases.c $(probes_test_headers) $(probes_mock)
	$(call probes_test_cc,-shared -fPIC $(probes_on_mock))

probes_bare_objects := $(addprefix $(BUILD)/obj/tools/probes/lttng/,verbs.o fabric.o)
$(probes_tests)/cost-bare: tools/testing/probes/cost.c $(probes_test_headers) $(probes_mock) \
		$(probes_bare_objects)
	$(call probes_test_cc,-DBARE -iquote tools/probes $(probes_bare_objects) \
		$(probes_on_mock) -llttng-ust -llttng-ust-common)

.PHONY: probes-test-programs bench-probes
probes-test-programs: probes $(probes_test_programs)
test-programs: probes-test-programs

bench: bench-probes
bench-probes: tools $(probes_tests)/cost $(probes_tests)/cost-bare
	$(Q)tools/testing/bench/probes

.PHONY: bench-job
bench: bench-job
bench-job: $(BUILD)/bin/rdmatrace
	$(Q)tools/testing/bench/job

# libfabric 2.x, which Debian lacks, from conda-forge. Its tests are skipped without it.
ifneq ($(shell command -v micromamba),)
probes-test-programs: $(BUILD)/libfabric2/lib/libfabric.so.1
$(BUILD)/libfabric2/lib/libfabric.so.1:
	$(call say,GET,libfabric 2.x)
	$(Q)micromamba create -qy -p $(abspath $(BUILD)/libfabric2) --override-channels \
		-c conda-forge 'libfabric>=2,<3' >/dev/null || echo 'could not get libfabric 2.x' >&2
endif
