# SPDX-License-Identifier: GPL-2.0
# The readers of trace.dat and of text, and all behind them, under libFuzzer.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
fuzz_flags := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
fuzz_sources := $(sort $(shell find tools/rdmatrace tools/testing/fuzz -name '*.c' \
	! -name '*_absent.c' ! -name '*.bpf.c' ! -path '*/lib/static/*'))
fuzz_objects := $(fuzz_sources:%.c=$(BUILD)/fuzz/obj/%.o)

# libFuzzer brings the main().
$(BUILD)/fuzz/obj/tools/rdmatrace/cmd/main.o: fuzz_flags += -Dmain=rdmatrace_main
$(fuzz_objects): $(BUILD)/fuzz/obj/%.o: %.c
	$(call say,CC,$< (fuzz))
	$(Q)mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(RDMATRACE_CPPFLAGS) $(fuzz_flags) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# The archive adds only the images of the BPF programs.
$(BUILD)/fuzz/commands: $(fuzz_objects) $(BUILD)/obj/librdmatrace.a
	$(call say,LD,$@)
	$(Q)$(FUZZ_CC) $(fuzz_flags) -fsanitize=fuzzer -o $@ $^ $(RDMATRACE_LDLIBS)

.PHONY: fuzz fuzz-container fuzz-text
test-programs: $(BUILD)/fuzz/commands
fuzz: fuzz-container fuzz-text
fuzz-container fuzz-text: fuzz-%: $(BUILD)/fuzz/commands
	$(Q)tools/testing/fuzz/run $* $(BUILD)/fuzz/$* -max_total_time=$(FUZZ_SECONDS)

-include $(fuzz_objects:.o=.d)
