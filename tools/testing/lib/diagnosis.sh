# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scenarios that test the command: judge a recording, on the host.
#
# One recording of both sides with this project's modules serves for six views:
#   both  client  server  stock-both  stock-client  stock-server
# "text" is the first as trace-cmd prints it, and a file's name is a view too.

# shellcheck disable=SC2034
BOTH='both stock-both' CLIENT='client stock-client' SERVER='server stock-server'

tracepoints() {
	xz -dcf "$@" | grep -ao '__tracepoint_[a-z0-9_]*' | sed 's/^__tracepoint_//' | sort -u
}

# select_events SIDE [FILE_OF_NAMES_TO_LEAVE_OUT] <TEXT
select_events() {
	awk -v side="$1" -v names="${2:-/dev/null}" -v major="$(cat ../setup/*-major 2>/dev/null)" '
	BEGIN { while ((getline name <names) > 0) skip[name ":"] }
	!match($0, /[0-9]\.[0-9]+: [a-z0-9_]+: */) { print; next }
	{
		split(substr($0, RSTART), word)
		server = word[2] ~ /^((probe_)?svc|nfsd_|cache_|nvmet_|r..._srv_|process_|send_io_|[a-z]+_sess:)/
		if (word[2] ~ /^cm_/)
			server = word[4] ~ /:(20049|1234|4420)$/
		if (word[2] ~ /^block_/)
			server = index(word[3], major ",") != 1
		if (word[2] == "print:" ||
		    (!(word[2] in skip) && side != (server ? "client" : "server")))
			print
	}'
}

# view_file VIEW: make it if need be, and print its name.
view_file() {
	local stock=("$TOP/build/stock/$RELEASE/"r[nt]*.ko
		"$TOP/build/lab/root/lib/modules/$RELEASE/kernel/net/sunrpc/xprtrdma/"rpcrdma.ko*)

	case $1 in
	both) echo trace.dat; return ;;
	*.dat | *.txt) echo "$1"; return ;;
	esac
	[ trace.txt -nt trace.dat ] || trace-cmd report -t trace.dat >trace.txt 2>trace-cmd.log
	if [[ $1 == stock-* ]]; then
		[ -s ../setup/our-events ] ||
			comm -23 <(tracepoints "$TOP/build/modules/$RELEASE/"*.ko) \
				<(tracepoints "${stock[@]}") >../setup/our-events
		select_events "${1#stock-}" ../setup/our-events <trace.txt >"$1.txt"
	else
		select_events "$1" <trace.txt >"$1.txt"
	fi
	echo "$1.txt"
}

# read_view COMMAND VIEW: leaves VIEW.COMMAND.json. A stock client's disks need naming.
read_view() {
	local options=() status=0

	if [[ $2 == stock-client && -s ../setup/rnbd-major ]]; then
		options=(--rnbd-major "$(<../setup/rnbd-major)")
	fi
	rdmatrace "$1" --json "${options[@]}" "$(view_file "$2")" >"$2.$1.json" || status=$?
	[[ $status == 0 || $1$status == diagnose1 ]] || fail "$1 of the view $2 ended with $status"
}

# check VIEW JQ_CONDITION WHAT: on the findings of severity warning or above.
check() {
	local serious='[.findings[] | select(.severity != "info")]'

	jq -e "$serious | $2" "$1.diagnose.json" >/dev/null && return
	jq -r '.findings[] | "\(.severity) \(.kind) (\(.cause), \(.requests) requests): \(.summary)"' \
		"$1.diagnose.json" >&2
	fail "view $1: $3"
}

# diagnose VIEWS [KIND...]: each has no finding but these kinds.
diagnose() {
	local views=$1 view

	shift
	for view in $views; do
		read_view diagnose "$view"
		check "$view" "all(.kind | IN(\"$*\" | split(\" \")[]))" \
			"a finding other than: ${*:-none}"
	done
}

# finds VIEWS KIND [JQ_CONDITION]
finds() {
	local view

	for view in $1; do
		check "$view" "any(.kind == \"$2\" and (${3:-true}))" "no $2${3:+ with $3}"
	done
}

# finds_once VIEWS KIND [JQ_CONDITION]: one incident is one finding.
finds_once() {
	local view

	finds "$@"
	for view in $1; do
		check "$view" "map(select(.kind == \"$2\")) | length == 1" "more than one $2"
	done
}

# reported VIEW JQ_FILTER, after read_view report VIEW
reported() {
	jq -r "$2" "$1.report.json"
}

# operation VIEW OP JQ_FILTER: 0 if there is no such row.
operation() {
	reported "$1" "[.operations[] | select(.op == \"$2\") | $3] | add // 0"
}

# stages_add_up VIEW
stages_add_up() {
	read_view requests "$1"
	assert_eq "$(jq -s 'map(select(.latency_ns != null and .latency_ns != ([.stages[]] | add))) |
		length' "$1.requests.json")" 0 "view $1: requests whose stages miss their latency"
}
