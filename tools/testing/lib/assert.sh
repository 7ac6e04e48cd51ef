# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Assertions for scenarios, in the guest and on the host. A failed one ends the scenario.

SKIPPED=77

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# skip REASON, in a scenario. bats has its own.
if [ -z "${BATS_TEST_FILENAME:-}" ] || ! declare -F skip >/dev/null; then
	skip() {
		echo "$*" >"$SCENARIO_DIR/skipped"
		exit $SKIPPED
	}
fi

# assert COMMAND...
assert() {
	"$@" || fail "$*"
}

# refute COMMAND...: set -e ignores "! COMMAND", so use this.
refute() {
	if "$@"; then
		fail "should have failed: $*"
	fi
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() {
	[ "$1" = "$2" ] || fail "${3:-value} is '$1', not '$2'"
}

# assert_ge ACTUAL MINIMUM [WHAT]
assert_ge() {
	[ "$1" -ge "$2" ] || fail "${3:-value} is '$1', not at least $2"
}

# assert_le ACTUAL MAXIMUM [WHAT]
assert_le() {
	[ "$1" -le "$2" ] || fail "${3:-value} is '$1', not at most $2"
}

# assert_grep REGEX FILE
assert_grep() {
	grep -qE -- "$1" "$2" || fail "nothing in $2 matches '$1'"
}

# refute_grep REGEX FILE
refute_grep() {
	[ -r "$2" ] || fail "cannot read $2"
	if grep -m5 -E -- "$1" "$2" >&2; then
		fail "$2 matches '$1'"
	fi
}

# count REGEX FILE: print the number of matching lines, which may be 0.
count() {
	grep -cE -- "$1" "$2" || [ $? = 1 ]
}

# Stop at the first failing command, and say which it was.
stop_on_error() {
	set -eE
	trap 'echo "FAILED: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND (status $?)" >&2' ERR
}
