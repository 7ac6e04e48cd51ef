# SPDX-License-Identifier: GPL-2.0
# The programs that test the readers of traces, and their benchmarks.

input_test_programs := $(addprefix $(BUILD)/tests/input/,dump mangle oracle)

$(BUILD)/tests/input/oracle: input_test_flags = \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I --libs libtracecmd))
$(input_test_programs): $(BUILD)/tests/%: tools/testing/%.c $(BUILD)/obj/librdmatrace.a
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(RDMATRACE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(input_test_flags) $(RDMATRACE_LDLIBS)

.PHONY: input-test-programs bench-reading
input-test-programs: $(BUILD)/bin/rdmatrace $(input_test_programs)
test-programs: input-test-programs

bench: bench-reading
bench-reading: $(BUILD)/bin/rdmatrace
	$(Q)tools/testing/bench/reading
