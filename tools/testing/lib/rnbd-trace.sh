# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Recording RNBD events in a guest, and checking them on the host.

# shellcheck source=tools/testing/lib/rnbd.sh
. "$TOP/tools/testing/lib/rnbd.sh"

TRACING=/sys/kernel/tracing

# fresh_modules DIR [PARAMETER...]
fresh_modules() {
	rnbd_rmmod
	rnbd_insmod "$@"
}

# events 0|1: switch every RNBD and RTRS event that the loaded modules have.
events() {
	local system

	for system in "${RNBD_SYSTEMS[@]}"; do
		[ ! -d "$TRACING/events/$system" ] || echo "$1" >"$TRACING/events/$system/enable"
	done
}

# start_trace [EVENT...]: record the RNBD and RTRS events, and these.
start_trace() {
	local event

	echo >$TRACING/set_event
	echo mono >$TRACING/trace_clock
	echo 4096 >$TRACING/buffer_size_kb
	for event; do
		echo "$event" >>$TRACING/set_event
	done
	events 1
}

# save_trace [FILE]: stop, and write the kernel's text of the events.
save_trace() {
	echo >$TRACING/set_event
	cat $TRACING/trace >/run/trace.txt
	cp /run/trace.txt "${1:-trace.txt}"
}

# traced REGEX: whether such an event has been recorded by now.
traced() {
	grep -qE -- "$1" $TRACING/trace
}

mark() {
	echo "$*" >$TRACING/trace_marker
}

replay() {
	echo 1 >/sys/kernel/debug/rtrs/emit_state
}

# run_fio NAME OPTION...: direct I/O on /dev/rnbd0, with fio's counts in NAME.json.
run_fio() {
	local name=$1

	shift
	fio --filename=/dev/rnbd0 --direct=1 --ioengine=libaio --verify_state_save=0 \
		--output-format=json --output="$name.json" --name="$name" "$@"
}

# On the host: assert_event 'EVENT [FIELD=REGEX...]' [COUNT], in ${TRACE:-trace.txt}.
assert_event() {
	local found

	found=$(find_events "$1" | wc -l)
	if [ $# = 1 ]; then
		assert_ge "$found" 1 "the number of '$1'"
	else
		assert_eq "$found" "$2" "the number of '$1'"
	fi
}

find_events() {
	awk -v want="$1" '
		BEGIN { n = split(want, words, " ") }
		index($0, ": " words[1] ": ") {
			for (i = 2; i <= n; i++)
				if (($0 " ") !~ (" " words[i] " "))
					next
			print
		}' "${TRACE:-trace.txt}"
}

# field NAME 'EVENT [FIELD=REGEX...]': print that field of the first such event.
field() {
	find_events "$2" | sed -nE "1s/.* $1=([^ ]*).*/\1/p"
}

# phase NAME: direct later checks at the events from the mark NAME to the next mark.
phase() {
	TRACE=phase-$1.txt
	awk -v name="$1" '/: tracing_mark_write: / { on = $NF == name } on' trace.txt >"$TRACE"
}

# check_requests OPTION... TRACE...: see rnbd-requests --help.
check_requests() {
	"$TOP/tools/testing/lib/rnbd-requests" "$@"
}
