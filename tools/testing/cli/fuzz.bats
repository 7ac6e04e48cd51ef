#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of the fuzzer; "make fuzz" is the long one.

bats_require_minimum_version 1.5.0
set -o pipefail

fuzz() {
	"$BATS_TEST_DIRNAME/../fuzz/run" "$1" "$BATS_TEST_TMPDIR" -seed=1 -runs=2500 \
		&>"$BATS_TEST_TMPDIR/log" || { tail -n 35 "$BATS_TEST_TMPDIR/log"; false; }
	# Thousands of edges: the inputs got past the headers, to the joiners and outputs.
	grep -aE '^#2500\s+DONE +cov: [3-9][0-9]{3} ' "$BATS_TEST_TMPDIR/log"
}

@test "mutated trace.dat files break no promise, under ASan and UBSan" {
	fuzz container
}

@test "mutated texts break no promise, under ASan and UBSan" {
	fuzz text
}
