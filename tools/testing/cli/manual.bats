#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

load ../output/common

@test "the manual's examples print what it shows" {
	run -0 "$CHECKERS/examples"
	[[ $output =~ ^[1-9][0-9]+\ examples,\ 0\ wrong$ ]]
}

@test "a stale example fails, and --refresh mends it and keeps its cuts" {
	printf '%s\n' 'Like so::' '' '  $ rdmatrace report healthy-v3.dat' \
		'  OK no fault found. 9 requests completed' '  ...' '' 'The end.' >page.rst
	run -1 "$CHECKERS/examples" page.rst
	"$CHECKERS/examples" --refresh page.rst
	run -0 "$CHECKERS/examples" page.rst
	[[ $(<page.rst) == *"225 requests"*$'\n  ...\n\nThe end.' && $(wc -l <page.rst) == 7 ]]
}

@test "each reading command's page has all its options, and an example" {
	for command in report requests show diagnose diff export; do
		page=$ROOT/Documentation/man/rdmatrace-$command.rst
		grep -q "^  \$ rdmatrace $command " "$page"
		rst2man "$page" | sed 's/\\-/-/g' >page.1
		for option in $(rdmatrace $command --help | grep -oP '^  (-., )?\K--[a-z-]+'); do
			grep -qF -- "\\fB$option\\fP" page.1
		done
	done
}
