#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Every input under traces/ that has a table of right answers. traces/README.rst has the form.
# shellcheck disable=SC2154

load ../output/common

# wrong_answers FILES CHECK...: print the checks that do not hold.
wrong_answers() {
	local status=0 arguments

	# shellcheck disable=SC2206
	arguments=($1)
	rdmatrace diagnose --json "${arguments[@]}" >"$BATS_TEST_TMPDIR/diagnosis" || status=$?
	rdmatrace report --json "${arguments[@]}" >"$BATS_TEST_TMPDIR/report" || true
	jq -nr --argjson status "$status" --arg files "$1" \
		--slurpfile diagnosis "$BATS_TEST_TMPDIR/diagnosis" \
		--slurpfile report "$BATS_TEST_TMPDIR/report" \
		-f "$CHECKERS/wrong-answers.jq" --args "${@:2}" || echo "$1: cannot be checked"
}

all_right() {
	local row rows=0

	cd "$TRACES/$1" || return
	while IFS=$'\t' read -ra row; do
		wrong_answers "${row[@]}"
		rows=$((rows + 1))
	done < <(grep '^[^#]' answers.tsv) >"$BATS_TEST_TMPDIR/wrong"
	[ $rows -gt 0 ]
	lacks . "$BATS_TEST_TMPDIR/wrong"
}

@test "the checks can fail" {
	cd "$TRACES"
	run wrong_answers retry-exceeded.dat clean exit=0 first=slow_server has=connection_lost:idle \
		not=connection_lost most=0 says=MTU nosays=RETRY_EXC completed=1 READ=5 misspelt=1 \
		p99_over=99000000000
	[ "${#lines[@]}" = 12 ]
}

@test "other kernels' wording, and the stories of public reports" {
	all_right field
}

@test "faults that operators meet, and healthy runs that look like them" {
	all_right faults
}

@test "NVMe on a stock kernel" {
	all_right nvme
}

@test "logs" {
	all_right logs
}
