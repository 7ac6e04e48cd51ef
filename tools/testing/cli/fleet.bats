#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The metrics that say where, and the rules, dashboard and unit that go with them.

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	TOP=$BATS_TEST_DIRNAME/../../..
	TRACES=$TOP/tools/testing/traces
	PATH=$TOP/build/bin:$TOP/build/tests/monitoring:$PATH
	cd "$BATS_TEST_TMPDIR" || return
}

# last_metrics TRACE
last_metrics() {
	replay "$1" 200 | awk '{ text = text $0 "\n" } /^# EOF/ { last = text; text = "" } END { printf "%s", last }'
}

# total FILE REGEX: the sum of the series that match.
total() {
	awk -v series="^rdmatrace_$2" '$0 ~ series { sum += $NF } END { printf "%.6f\n", sum }' "$1"
}

@test "peers, and mounts or disks, add up to the host's totals" {
	for trace in recorded-owners.dat nfsd-restart.dat awkward/server-only.dat rnbd/failover.dat; do
		last_metrics "$TRACES/$trace" >metrics
		promtool check metrics <./metrics
		[ "$(total metrics requests_total)" != 0.000000 ]
		for name in requests_total request_errors_total transferred_bytes_total; do
			[ "$(total metrics "peer_$name")" = "$(total metrics $name)" ]
			[ "$(total metrics "(mount|disk)_$name")" = "$(total metrics $name)" ]
		done
		[ "$(total metrics peer_request_seconds_total)" = \
			"$(total metrics request_duration_seconds_sum)" ]
	done
}

@test "each mount and job has the requests that the trace gives it" {
	last_metrics "$TRACES/recorded-owners.dat" >metrics
	for key in mount job; do
		rdmatrace requests --json "$TRACES/recorded-owners.dat" |
			jq -r "select(.outcome != \"pending\") | .$key // empty" | sort | uniq -c >expected
		[ "$(wc -l <expected)" -ge 2 ]
		while read -r count name; do
			grep -qE "^rdmatrace_${key}_requests_total\{.*=\"$name\"\} $count$" metrics
		done <expected
	done
}

@test "the rules tell a client, a server and the fabric apart among 1,000 hosts" {
	"$TOP/tools/testing/monitoring/fleet" >fleet.yml
	promtool test rules fleet.yml
}

@test "Prometheus answers every query of the dashboard from top's metrics" {
	for trace in recorded-owners.dat nfsd-restart.dat awkward/server-only.dat rnbd-ops.dat \
		faults/ok-churn.dat; do
		events=$(last_metrics "$TRACES/$trace" | awk '$1 == "rdmatrace_events_total" { print $2 }')
		replay "$TRACES/$trace" $((events / 4)) >"host-${trace##*/}"
	done
	# The rules judge a client only if most of its server's are well.
	"$TOP/tools/testing/monitoring/dashboard" host* host-ok* host-ok* >answered
	[ "$(wc -l <answered)" -gt "$(grep -c '"expr"' "$TOP/tools/monitoring/rdmatrace-dashboard.json")" ]
}

@test "the unit makes the folder of its file" {
	# systemd turns "$$" into "$".
	command=$(sed -n 's/^ExecStartPre=//; T; s/\$\$/$/gp' "$TOP/tools/monitoring/rdmatrace-metrics.service.in")
	mkdir root
	for options in "--openmetrics $PWD/root/a/b/x.prom" "-i 5s --openmetrics=$PWD/root/c/x.prom"; do
		RDMATRACE_METRICS=$options sh -c "$command"
	done
	[ "$(find root -mindepth 1 | sort | xargs)" = "root/a root/a/b root/c" ]
}
