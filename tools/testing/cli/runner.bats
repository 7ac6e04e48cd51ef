#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The test runner must fail when a test does. With --verify it judges a guest's
# output without a boot, so these tests write that output themselves.

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	runner=$BATS_TEST_DIRNAME/../run
	cd "$BATS_TEST_TMPDIR" || return
	export LAB_DIR=$PWD/lab TESTS_DIR=$PWD/tests TESTS_OUTPUT=$PWD/out
	mkdir -p lab tests/{vm/s,cli}
	printf '6.1.0\n6.12.0\n' >lab/releases
	echo KERNELS=newest >tests/vm/s/suite
	out=out/vm/s/6.12.0
	ended setup 0
}

# ended STEP STATUS
ended() {
	mkdir -p "$out/$1"
	echo "$2" >"$out/$1/status"
}

# scenario NAME BODY_OF_VERIFY
scenario() {
	echo "verify() { $2; }" >"tests/vm/s/$1.sh"
}

@test "any failing command in verify() fails the scenario" {
	scenario 10-good 'assert_eq 1 1; refute false'
	scenario 20-command 'false; true'
	scenario 30-refute 'refute_grep x /missing'
	scenario 40-number 'assert_ge "" 0'
	for name in 10-good 20-command 30-refute 40-number; do ended $name 0; done
	run -1 "$runner" --verify
	[ "${lines[-1]}" = "1 passed, 3 failed" ]
}

@test "a kernel warning fails its scenario alone" {
	scenario 10-warns true
	scenario 20-clean true
	ended 10-warns 0
	ended 20-clean 0
	echo '[ 1.0] WARNING: CPU: 0 PID: 1 at lib/list_debug.c:29' >"$out/10-warns/dmesg.log"
	run -1 "$runner" --verify
	[[ $output == *"FAIL vm/s/10-warns@6.12.0"*list_debug*"PASS vm/s/20-clean@6.12.0"* ]]
}

@test "a crash fails the scenarios that did not end" {
	for name in 10-before 20-during 30-after; do scenario $name true; done
	ended 10-before 0
	echo '[ 2.0] BUG: kernel NULL pointer dereference' >"$out/console.log"
	run -1 "$runner" --verify
	[[ $output == *"PASS vm/s/10-before"*"FAIL vm/s/20-during"*"NULL pointer"*"FAIL vm/s/30-after"* ]]
}

@test "a failed setup fails the suite" {
	scenario 10-a true
	ended 10-a 0
	ended setup 1
	run -1 "$runner" --verify
	[ "${lines[-1]}" = "0 passed, 1 failed" ]
}

@test "a skip gives its reason and is not a pass" {
	scenario 10-a 'skip no adapter'
	ended 10-a 0
	run -0 "$runner" --verify
	[ "${lines[0]}" = "SKIP vm/s/10-a@6.12.0: no adapter" ]
	[ "${lines[-1]}" = "0 passed, 0 failed, 1 skipped" ]
}

@test "patterns and -k select tests, and selecting none is a failure" {
	echo KERNELS=all >tests/vm/s/suite
	scenario 10-a true
	scenario 20-b true
	run -0 "$runner" --list -k 6.1 's/*b'
	[ "$output" = vm/s/20-b@6.1.0 ]
	run -1 "$runner" nonesuch
}

@test "cases of host tests are counted, and so is a file that cannot run" {
	printf '@%s\n' 'test good { true; }' 'test bad { false; }' >tests/cli/a.bats
	echo 'if' >tests/cli/b.bats
	run -1 env -i PATH=/usr/bin:/bin TESTS_DIR="$TESTS_DIR" TESTS_OUTPUT="$TESTS_OUTPUT" \
		"$runner" --no-vm
	[ "${lines[-1]}" = "1 passed, 2 failed" ]
}
