# SPDX-License-Identifier: GPL-2.0
# Shared by the tests of the readers.
# shellcheck disable=SC2034

bats_require_minimum_version 1.5.0

TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
TRACES=$TOP/tools/testing/traces
AWKWARD=$TRACES/awkward
PATH=${INPUT_BUILD:-$TOP/build}/bin:${INPUT_BUILD:-$TOP/build}/tests/input:$TOP/tools/testing/input:$PATH

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
}

# says TEXT: the last program put TEXT in the file "said".
says() {
	grep -qF -- "$1" said || { echo "no \"$1\" in: $(cat said)"; return 1; }
}

# fails FILE TEXT: reading FILE ends with status 2, and a message with TEXT.
fails() {
	local status=0

	dump "$1" >events 2>said || status=$?
	[ $status = 2 ] || { echo "status $status: $(cat said)"; return 1; }
	says "$2"
}

# is ACTUAL EXPECTED
is() {
	[ "$1" = "$2" ] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2"; return 1; }
}

# poke FILE OFFSET BYTES, with printf's escapes.
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# operations FILE: "protocol op completed pending errors;" for each, sorted.
operations() {
	rdmatrace report --json "$1" | jq -j '.operations | sort_by(.protocol, .op)[] |
		"\(.protocol) \(.op) \(.completed) \(.pending) \(.errors);"'
}

# "op:microseconds:status" for each request of the trace "t".
requests() {
	rdmatrace requests --json t |
		jq -r '"\(.op):\(.latency_ns | if . then . / 1000 else "-" end):\(.status // "")"' |
		xargs || echo failed
}

# findings FILE: "kind/cause;" for each that is more than info, and follows from no other.
# All go to "said".
findings() {
	rdmatrace diagnose --json "$1" >said || [ $? = 1 ] || echo failed
	jq -j '[.findings[] | select(.severity != "info" and .caused_by == null) |
		"\(.kind)/\(.cause);"] | unique[]' said
}
