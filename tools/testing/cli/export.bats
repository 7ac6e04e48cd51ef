#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2154

load ../output/common

@test "csv has a row per request, with the values of requests --json" {
	rdmatrace requests --json "$TRACES/link-down.dat" >all
	rdmatrace export --format csv "$TRACES/link-down.dat" | "$CHECKERS/csv-to-json" | holds '
		length > 100 and
		map([.id, .op, .outcome, .start_ns, .latency_ns, .to_server_ns, .server]) ==
		($all | map([.id, .op, .outcome, .start_ns, .latency_ns, .stages.to_server, .peer] |
			    map(. // "" | tostring)))' --slurpfile all all
}

@test "openmetrics passes promtool" {
	for trace in link-down.dat rnbd-ops.dat awkward/clock-counter.dat; do
		rdmatrace export --format openmetrics -o scrape "$TRACES/$trace"
		promtool check metrics <scrape
		[ "$(tail -n1 scrape)" = "# EOF" ]
	done
}

@test "openmetrics has exact counts, and no address in a label" {
	rdmatrace export --format openmetrics -o metrics "$TRACES/slow-disk.dat"
	fast=$(rdmatrace requests --json --op write "$TRACES/slow-disk.dat" |
		jq -s 'map(select(.latency_ns <= 1e8)) | length')
	((fast > 0 && fast < 62))
	grep -qxF 'rdmatrace_requests_total{protocol="nfs",op="WRITE"} 62' metrics
	grep -qF "request_duration_seconds_bucket{protocol=\"nfs\",op=\"WRITE\",le=\"0.1\"} $fast" metrics
	grep -qE '^rdmatrace_findings\{kind="slow_server",.*\} 1$' metrics
	lacks 192.0.2 metrics
}

@test "perfetto nests where requests overlap, with a flow for each joined request" {
	rdmatrace export --format perfetto -o timeline "$TRACES/awkward/credits.dat"
	"$CHECKERS/check-perfetto" timeline |
		holds '.request == 222 and .flows == 222 and .lanes > 8 and .finding > 0'
	rdmatrace export --format perfetto -o timeline "$TRACES/awkward/nconnect.dat"
	"$CHECKERS/check-perfetto" timeline | holds '.tracks == 4 and .request == 88'
	rdmatrace export --format perfetto -o timeline "$TRACES"/two-hosts-{client,server}.dat
	"$CHECKERS/check-perfetto" timeline | holds '.flows == 108'
	for trace in link-down nfsd-restart rnbd-ops awkward/{mid-io,wrapped,server-only}; do
		rdmatrace export --format perfetto -o timeline "$TRACES/$trace.dat"
		"$CHECKERS/check-perfetto" timeline | holds '.request > 0'
	done
}

@test "html renders in Chromium with every part, and refers to nothing outside" {
	rdmatrace export --format html -o page.html "$TRACES/link-down.dat"
	lacks 'src=|href="[^#]|url\(|@import|<script|https?:|nan\b|\binf\b' page.html
	rendered page.html >dom
	grep -q '<h1 id="verdict" class="error"><b>OUTAGE</b>' dom
	for part in timeline stages findings connections operations slowest pending recording; do
		grep -q "<h2 id=\"$part\"" dom
	done
	grep -q '<text class="incident"[^>]*>connection_lost<' dom
	(($(grep -c '<circle class="median"' dom) > 20))
	[ "$(grep -c '<details' dom)" -ge 11 ]
	# A blank page of this size compresses to a few kilobytes.
	(($(stat -c %s page.png) > 30000))
}

@test "html does not grow with the number of requests" {
	for round in {1..8}; do
		zcat "$TRACES/healthy-v3.txt.gz" | sed -E "/^#/d; s/ ([0-9]{2}\\.[0-9]{6}: )/ $round\\1/"
	done >long.txt
	rdmatrace export --format html -o page.html long.txt
	grep -q '135,792 events read' page.html
	(($(grep -c '<circle class="median"' page.html) <= 400))
	(($(stat -c %s page.html) < 200000))
}

@test "a write that fails leaves the old file, and nothing else" {
	mkdir out
	echo old >out/page
	for format in "${FORMATS[@]}"; do
		run -2 bash -c "ulimit -f 4
			rdmatrace export --format $format -o out/page '$TRACES/healthy-v3.dat'"
		[[ $output == *"cannot write out/page: File too large"* ]]
		[[ $(<out/page) == old && $(ls -A out) == page ]]
	done
	run -2 rdmatrace export --format csv -o /dev/full "$TRACES/healthy-v3.dat"
	[[ $output == *"No space left"* && -c /dev/full ]]
	run -2 rdmatrace export --format csv -o absent/page "$TRACES/healthy-v3.dat"
	run -2 rdmatrace export --format csv -o out/page absent.dat
	[[ $(<out/page) == old ]]
}

@test "an export that is killed leaves nothing" {
	mkdir out
	mkfifo input
	rdmatrace export --format csv -o out/rows input &
	exec 7>input
	for _ in {1..3000}; do
		[ -z "$(ls -A out)" ] || break
		filler >&7
	done
	[[ -n $(ls -A out) && ! -e out/rows ]]
	kill $!
	wait $! || [ $? = 143 ]
	exec 7>&-
	[ -z "$(ls -A out)" ]
}

@test "-o keeps a file's mode and links, and will not replace the trace" {
	cp "$TRACES/healthy-v3.dat" trace.dat
	install -m 600 /dev/null rows
	ln -s rows link
	rdmatrace export --format csv -o link
	[[ -L link && $(stat -c %a rows) == 600 ]]
	rdmatrace export --format csv -o - | cmp - rows
	run -2 rdmatrace export --format csv -o ./trace.dat
	# shellcheck disable=SC2094
	run -2 rdmatrace export --format csv -o trace.dat - <trace.dat
	cmp trace.dat "$TRACES/healthy-v3.dat"
}

@test "html has rates, a heat map and who, and its links zoom the charts in Chromium" {
	rdmatrace export --format html -o page.html "$TRACES/faults/hog.dat"
	rendered page.html >dom
	for part in 'class="heat-map"' 'class="rate"' 'class="throughput"' 'id="who-process"' \
		'id="counters"' 'href="#zoom-16-9"'; do
		grep -q "$part" dom
	done
	# The page allows no script, so a copy without that rule does the measuring.
	sed "s/default-src 'none'; //" page.html >probe.html
	echo '<script>onload = () => { location.hash = "zoom-16-9";
		const frame = document.querySelector(".frame"), view = frame.clientWidth;
		document.title = ["zoomed", Math.round(frame.scrollWidth / view),
			Math.round(frame.scrollLeft / view),
			getComputedStyle(document.querySelector(".ticks16")).display].join(" ") }
		</script>' >>probe.html
	rendered probe.html >dom
	grep -q '<title>zoomed 16 9 inline<' dom
}

@test "perfetto's counter tracks add up to the report's totals" {
	rdmatrace export --format perfetto -o timeline "$TRACES/faults/enospc.dat"
	rdmatrace report --json "$TRACES/faults/enospc.dat" >totals
	"$CHECKERS/check-perfetto" timeline | holds '
		.areas["requests/s"] == 503 and .areas["bytes/s"] == $report[0].requests.bytes and
		.areas["/run/nfs WRITE/s"] == 500' --slurpfile report totals
}
