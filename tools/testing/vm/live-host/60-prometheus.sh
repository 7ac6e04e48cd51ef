# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# top's metrics of a stall go through node_exporter to Prometheus, both on the
# host's loopback, and raise the example alert.

has_finding() {
	grep -q '^rdmatrace_finding_timestamp_seconds{kind="unanswered"' /run/metrics/rdmatrace.prom
}

guest() {
	serve
	freezable_mount
	mkdir /run/metrics textfiles
	start top top --batch --interval 200ms --openmetrics /run/metrics/rdmatrace.prom
	# A reader that has the file open keeps the version that it opened.
	exec 3</run/metrics/rdmatrace.prom
	read_blocks 25 /run/disk/data
	begin_stall
	wait_for 120 has_finding
	wait_for 60 grep -qE '^rdmatrace_oldest_pending_seconds ([2-9]|[0-9]{2})' /run/metrics/rdmatrace.prom
	cp /run/metrics/rdmatrace.prom textfiles
	cat <&3 >first.prom
	end_stall
	stop top TERM
	cp /run/metrics/rdmatrace.prom last.prom
	stat -c '%a %n' /run/metrics/* /run/metrics/.[!.]* >listing 2>/dev/null || true
	umount /run/disk
}

verify() {
	local pending='rdmatrace_requests_pending{protocol="nfs",op="WRITE"}'

	assert_eq "$(cat listing)" "644 /run/metrics/rdmatrace.prom"
	refute_grep 'op="READ"' first.prom
	assert_eq "$(tail -n 1 first.prom)" "# EOF"
	assert_eq "$(metric textfiles/rdmatrace.prom "$pending")" 1 "pending in the stall"
	assert_eq "$(metric last.prom "$pending")" 0 "pending after it"
	promtool check metrics <textfiles/rdmatrace.prom

	"$TOP/tools/testing/monitoring/scrape" textfiles \
		'node_textfile_scrape_error' \
		'rdmatrace_requests_total{op="READ"}' \
		'rdmatrace_request_duration_seconds_bucket{op="READ",le="+Inf"}' \
		'rdmatrace_oldest_pending_seconds > bool 1' \
		'ALERTS{alertname="RdmaFinding",kind="unanswered",alertstate="firing"}' >answers
	assert_eq "$(xargs <answers)" "0 25 25 1 1" "Prometheus's answers"
}
