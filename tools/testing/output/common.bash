# SPDX-License-Identifier: GPL-2.0
# What the tests of the reading commands share. Each test runs in a folder of its own.
# shellcheck disable=SC2034

bats_require_minimum_version 1.5.0
set -o pipefail

ROOT=$(realpath "$BATS_TEST_DIRNAME/../../..")
TRACES=$ROOT/tools/testing/traces
CHECKERS=$ROOT/tools/testing/output
PATH=$ROOT/build/bin:$PATH
FORMATS=(html perfetto openmetrics csv)
unset COLUMNS NO_COLOR

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# holds FILTER [JQ-OPTION...]: the jq filter is true of standard input.
holds() {
	local json

	json=$(cat)
	[ "$(jq "${@:2}" "$1" <<<"$json")" = true ] && return
	echo "not true: $1"
	echo "${json:0:2000}"
	return 1
}

# lacks REGEX FILE...
lacks() {
	local status=0

	LC_ALL=C grep -aP -m3 "$@" || status=$?
	[ $status = 1 ]
}

completed() {
	rdmatrace report --json "$@" | jq .requests.completed
}

slowest_id() {
	rdmatrace requests --json --slowest 1 "$@" | jq -r .id
}

# every_output FILE [OPTION...]: write each command's output to out/.
every_output() {
	local command format id

	id=$(slowest_id "$1")
	mkdir -p out
	for command in "report --by process" requests "show $id" diagnose; do
		# shellcheck disable=SC2086
		rdmatrace $command "$@" >"out/${command%% *}.txt" || [ $? = 1 ]
		# shellcheck disable=SC2086
		rdmatrace $command --json "$@" >"out/${command%% *}.json" || [ $? = 1 ]
	done
	rdmatrace diff "$1" "$@" >out/diff.txt
	rdmatrace diff --json "$1" "$@" >out/diff.json
	for format in "${FORMATS[@]}"; do
		rdmatrace export --format "$format" -o "out/$format" "$@"
	done
}

# The first part of a recording, cut inside its events.
cut_trace() {
	zcat "$TRACES/awkward/forms-v6.dat.gz" | head -c -40000 >cut.dat
}

# The healthy recording, but for one request that ends with EIO.
failing_trace() {
	zcat "$TRACES/healthy-v3.txt.gz" |
		sed -E '0,/(rpc_task_end: .* status=)65536/s//\1-5/' >failing.txt
}

# The healthy recording, with the facts that the recorder would have added.
recorded_trace() {
	local fact

	{
		for fact in format=1 hostname=filer7.example wall_offset_ns=1700000000000000000 \
			'counters=mount /srv/payroll timeouts:1' 'counters=mount /srv/payroll timeouts:3'; do
			echo "  rdmatrace-9 [000] ..... 29.000000: tracing_mark_write: rdmatrace: $fact"
		done
		zcat "$TRACES/healthy-v3.txt.gz" | grep -v '^#'
	} >recorded.txt
}

# Events to keep a reader of a pipe busy, which may be repeated.
filler() {
	head -n 20000 < <(
		yes '  dd-7 [000] ..... 1.000001: xprt_reserve: task:00000017@00000003 xid=0x2a182123')
}

# on_terminal COMMAND...: run it on a pseudo-terminal.
on_terminal() {
	script -qec "${*@Q}" /dev/null </dev/null
}

# rendered PAGE: the document as Chromium sees it. Its screenshot is page.png.
# CHROMIUM names the program, or is "none" to skip the rest of the test.
rendered() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		--user-data-dir="$PWD/profile" "--window-size=1080,900" --screenshot="$PWD/page.png")

	[ "${CHROMIUM:-}" != none ] || skip "no browser"
	[ "$(id -u)" != 0 ] || options+=(--no-sandbox)
	timeout 300 "${CHROMIUM:-$(command -v chromium-headless-shell || echo chromium)}" \
		"${options[@]}" --dump-dom "file://$(realpath "$1")" 2>chromium.log
}

# The healthy recording, in which every kind of name is one that begins with "planted".
planted_trace() {
	local device fact

	zcat "$TRACES/healthy-v3.txt.gz" | grep -v '^#' >events.txt
	device=$(rdmatrace requests --json events.txt | jq -rs 'map(.device | strings)[0] // "0:53"')
	{
		for fact in format=1 recorder=1 hostname=plantedhost.example wall_offset_ns=1700000000000000000 \
			"mount=$device - rdma 198.51.100.77 20049 plantedfiler:/plantedexport /mnt/planted\\040mount" \
			"file=$device 7 /mnt/planted\\040mount/plantedfile" future=plantedfact \
			'counters=mount /mnt/planted\040mount retransmits:'{1,3} 'counters=port planteddev/1 x:'{1,2} \
			'trigger=latency: WRITE of plantedapp took long' \
			$(rdmatrace requests --json events.txt | jq -r 'select(.process == "fio").pid' | sort -u |
				sed 's/.*/thread=&,0,4242,planteduser,slurm:plantedjob,plantedapp/'); do
			echo "  rdmatrace-9 [000] ..... 29.000000: tracing_mark_write: rdmatrace: ${fact//,/ }"
		done
		sed -E 's/192\.0\.2\.1\b/198.51.100.77/g; s/rxe0/planteddev/g; s/ dd-/ plantedproc-/' events.txt
	} >planted.txt
}
