#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Reads recordings that vm/stock made with probe events. Nothing here places a probe.

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	TOP=$BATS_TEST_DIRNAME/../../..
	PROBED=$TOP/tools/testing/traces/probed
	PATH=$TOP/build/bin:$PATH
	cd "$BATS_TEST_TMPDIR" || return
}

# losses FILE: "CAUSE RECOVERED" for each.
losses() {
	{ rdmatrace diagnose --json "$1" || [ $? = 1 ]; } |
		jq -r '.findings[] | select(.kind == "connection_lost") | "\(.cause) \(.recovered)"'
}

@test "the probes give the cause, in a trace, in its text and in a redacted bundle" {
	while read -r name loss; do
		trace-cmd report -t "$PROBED/$name.dat" >"$name.txt" 2>/dev/null
		rdmatrace bundle --redact -o "$name.tar" "$PROBED/$name.dat"
		for file in "$PROBED/$name.dat" "$name.txt" "$name.tar"; do
			[ "$(losses "$file")" = "$loss" ]
		done
		grep -v ' probe_[a-z_]*: ' "$name.txt" >without.txt
		[ "$(losses without.txt)" != "$loss" ]
	done <<-EOT
		nfs-refused post_failed true
		nvme-silence keep_alive_timeout true
		srp completion_error null
	EOT
}

@test "another consumer that was listed at the start has its addresses, and is seen to recover" {
	trace-cmd report -t "$PROBED/srp.dat" 2>/dev/null |
		sed -E 's/(.*)connections=0/\1connection=ib_srp rxe1 41 192.0.2.2:46618 192.0.2.1:5555\n\1connections=1/' >listed.txt
	[ "$(losses listed.txt)" = "completion_error true" ]
	run -1 rdmatrace diagnose listed.txt
	[[ $output == *"192.0.2.2:46618 -> 192.0.2.1:5555"* ]]
}

@test "flushes alone are no loss of another consumer's" {
	trace-cmd report -t "$PROBED/srp.dat" 2>/dev/null | grep -v 'probe_wc_error: .* status=6 ' >flushes.txt
	grep -q 'probe_wc_error: .* status=5 ' flushes.txt
	run rdmatrace diagnose flushes.txt
	[[ $output != *connection_lost* && $output == *events* ]]
}

@test "a transport that went away while it was read is passed over" {
	trace-cmd report -t "$PROBED/nfs-refused.dat" 2>/dev/null |
		sed -E '/probe_xprt_state/ s/qp_num=[0-9]+ device="rxe1"/qp_num=99999 device=(fault)/' >torn.txt
	rdmatrace report --json torn.txt | jq -e '.connections | length == 3 and all(.qp_number != 99999)'
}
