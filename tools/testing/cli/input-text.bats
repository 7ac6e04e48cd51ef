#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Reading the text of the kernel, trace-cmd and perf.

load ../input/common

setup_file() {
	TEXT=$BATS_FILE_TMPDIR/kernel.txt REFERENCE=$BATS_FILE_TMPDIR/reference
	export TEXT REFERENCE
	zcat "$AWKWARD/forms-kernel.txt.gz" >"$TEXT"
	dump "$TEXT" >"$REFERENCE"
}

# same_after COMMAND...: the text gives the same events after this filter.
same_after() {
	"$@" <"$TEXT" >changed
	if cmp -s changed "$TEXT"; then
		echo "$* changed nothing"
		return 1
	fi
	dump - <changed 2>said | diff - "$REFERENCE" | head
	says "events=4603"
}

# reads LINE TIME CPU PID PROCESS: how the prefix of one line is read.
reads() {
	echo "$1" | dump - >events
	is "$(cut -f1-4,6 events)" "$2	$3	$4	$5	task_id=10 client_id=4 "
}

@test "every text form of a run gives the events and fields of its trace.dat" {
	dump "$AWKWARD/forms-v7-zstd.dat" >binary
	[ "$(wc -l <binary)" -gt 1000 ]
	for file in "$AWKWARD"/forms-*.txt.gz; do
		dump "$file" 2>said | cut -f2,3,5,6 | diff - <(cut -f2,3,5,6 binary) | head
		says "events=4603 clock=0 gaps=0 lost=0 skipped=0 missing=0"
	done
	dump "$AWKWARD/forms-report-t.txt.gz" | diff - binary
	for option in -R --ts-diff; do
		trace-cmd report -t $option "$AWKWARD/forms-v7-zstd.dat" | dump - | diff - binary | head
	done
	# As trace-cmd 3.3 prints it, whichever is installed.
	trace-cmd report -t -R "$AWKWARD/forms-v7-zstd.dat" | sed -E 's/(\[00[01]\]) /\1-0x25 /' >raw
	grep -q ']-0x' raw
	dump raw | diff - binary | head
}

# One buffer of 6.12, with a marker in it, printed under each of these options.
@test "the kernel's rarer options give the same events" {
	options=$TRACES/options
	dump "$options/default.txt.gz" >default
	is "$(head -1 default | cut -f5,6)" "print	buf=rdmatrace: hello a=b "
	dump "$options/sym.txt.gz" | diff - default
	dump "$options/verbose.txt.gz" | cut -f2- | diff - <(cut -f2- default)
	dump "$options/fields.txt.gz" | grep -v '	print	' | diff - <(tail -n +2 default)
	dump "$options/nocontext.txt.gz" 2>said | cut -f5- | diff - <(cut -f5- default)
	says "events=750 clock=2"
	fails "$options/raw.txt.gz" "turn off the options raw, hex and bin"
}

@test "instances and ticks read as in their trace.dat" {
	dump "$AWKWARD/instance-split-report.txt.gz" | cut -f2- |
		diff - <(dump "$AWKWARD/instance-split.dat" | cut -f2-)
	dump "$AWKWARD/clock-x86-tsc-report.txt.gz" 2>said | diff - <(dump "$AWKWARD/clock-x86-tsc.dat")
	says "clock=1"
	trace-cmd report -l "$AWKWARD/clock-x86-tsc.dat" | dump - | cut -f1-3,5- |
		diff - <(dump "$AWKWARD/clock-x86-tsc.dat" | cut -f1-3,5-) | head
	dump "$AWKWARD/clock-x86-tsc-kernel.txt.gz" 2>said >events
	says "events=3712 clock=1"
	trace-cmd report "$AWKWARD/clock-counter.dat" | dump - 2>said >events
	says "events=3682 clock=2"
}

@test "perf script gives raw fields their values" {
	dump "$AWKWARD/perf-script.txt.gz" 2>said >events
	says "perf script text: events=3269 clock=0 gaps=0 lost=0 skipped=0"
	grep -q '^167966120000	0	673	my backup-2 job	rpc_task_begin' events
	diff <(grep '	svc_send	' events | grep -o 'xid=[0-9]*' | sort) \
		<(grep '	svc_process	' events | grep -o 'xid=[0-9]*' | sort)
	is "$(grep -c '	svc_send	' events)" 43
}

@test "perf trace is sorted, with its wrapped times" {
	dump "$AWKWARD/perf-trace.txt.gz" 2>said >events
	says "perf trace text: events=3078"
	sort -c -s -n -k1,1 events
	is "$(head -1 events | cut -f1,5)" "-17071616	rpc_task_begin"
	is "$(grep -c '	rpc_stats_latency	' events)" 40
}

@test "line ends and encodings change nothing" {
	same_after sed 's/$/\r/'
	same_after tr '\n' '\r'
	same_after head -c -1
	same_after sed '1s/^/\xef\xbb\xbf/'
	same_after iconv -t UTF-16
	same_after iconv -t UTF-16BE
	same_after sed 's/ /\xc2\xa0/g'
	same_after gzip
}

@test "terminals change nothing" {
	same_after sed 's/xid/\x1b[01;31m\x1b[K&\x1b[m\x1b[K/; s/^/\x1b[32m/'
	same_after tr -s ' '
	same_after unexpand -a
	same_after fold -w 80
	same_after grep -v '^#'
	same_after sed 's/^/[ 1234.567890] /'
}

@test "mail changes nothing" {
	same_after sed 's/^/> > /'
	says "skipped=0"
	same_after sed G
	says "skipped=0"
	same_after fmt -s -w 72
	says "skipped=0"
	same_after sh -c 'fold -s -w 70 | sed "s/ *$//; s/^/> /"'
	same_after /usr/bin/python3 -m quopri
	for file in perf-trace perf-script forms-report; do
		zcat "$AWKWARD/$file.txt.gz" | fold -s -w 72 | dump - |
			diff - <(dump "$AWKWARD/$file.txt.gz") | head
	done
}

@test "foreign lines are counted" {
	same_after sed -e '1i Hi, at 10:30: the mount hung (see [1] 2.5: below)' \
		-e '500a xid=0x1 was the first to fail' -e "\$a Thanks"
	says "skipped=3"
}

@test "each tool's prefixes are understood" {
	event='rpc_task_begin: task:0000000a@00000004 flags=DYNAMIC runstate=0x4 status=0 action=0x0'
	reads " 1-2 [x]: b-77 [003] d..1. 5.000006: $event" 5000006000 3 77 "1-2 [x]: b"
	reads " <...>-77 (-------) [1023] 5.000006: $event" 5000006000 1023 77 "?"
	reads "tmux: server-77 [001] .... 5.000006: $event" 5000006000 1 77 "tmux: server"
	reads "[ 99.1] dd-77 12d.h1 5000006us : $event" 5000006000 12 77 "[ 99.1] dd"
	reads "dd 70/77 [002] 5.000006007: 1 sunrpc:$event" 5000006007 2 77 dd
	reads "dd 77 5.000006: sunrpc:$event" 5000006000 -1 77 dd
	reads "5.006 (         ): a/b/77 sunrpc:${event/: /(})" 5006000 -1 77 a/b
	reads "5.006 sunrpc:${event/: /(})" 5006000 -1 0 "?"
}

@test "lost events are marked as in the trace.dat" {
	trace-cmd report -t "$TRACES/lost-events.dat" | dump - | diff - <(dump "$TRACES/lost-events.dat")
	dump "$AWKWARD/wrapped.txt.gz" 2>said >events
	says "gaps=2 lost=12123 skipped=0 missing=0"
	is "$(grep ^lost events | cut -d' ' -f2,5,6 | xargs)" \
		"cpu=1 until=45302069000 wrapped=1 cpu=0 until=49896582000 wrapped=1"
	sed '900i CPU:1 [LOST 42 EVENTS]' "$TEXT" | dump - 2>said >events
	says "gaps=1 lost=42 skipped=0"
	zcat "$AWKWARD/perf-trace.txt.gz" | sed '900i LOST 7 events!' | dump - 2>said >events
	says "gaps=1 lost=7 skipped=0"
	zcat "$AWKWARD/perf-script.txt.gz" | sed '$a dd 1 [000] 168.2: PERF_RECORD_LOST lost 9' |
		dump - 2>said >events
	says "gaps=1 lost=9 skipped=0"
}

@test "a cut is damage, and an excerpt is only noted" {
	head -c 100040 "$TEXT" >cut.txt
	fails cut.txt "cut short in line"
	[ "$(wc -l <events)" -gt 200 ]
	is "$(grep -cvxFf "$REFERENCE" events)" 0
	head -c 20000 "$AWKWARD/forms-kernel.txt.gz" >cut.gz
	fails cut.gz "the gzip data is cut short at byte 20000, after line"
	{ sed -n 13,500p "$TEXT"; grep -m1 xprt_transmit "$TEXT" | sed -z 's/ seqno.*//'; } >cut.txt
	fails cut.txt "cut short in line 489"
	head -1012 "$TEXT" | dump - 2>said >events
	says "events=1000 clock=0 gaps=0 lost=0 skipped=0 missing=3603"
}

@test "two recordings in one text are not taken for one" {
	zcat "$AWKWARD/wrapped.txt.gz" | cat - "$TEXT" >both.txt
	fails both.txt "time goes back in line"
}

@test "text that is no trace is refused, and an empty trace is not" {
	echo "Dear list, NFS is slow." >mail.txt
	fails mail.txt "not a trace"
	fails <(yes) "not a trace"
	{ head -100 "$TEXT"; head -c 2000000 /dev/zero | tr '\0' x; } >long.txt
	fails long.txt "line 101 is longer than the limit"
	sed '/^#/!d; s/4603/0/g' "$TEXT" | dump - 2>said
	says "events=0"
}

@test "a pipe is read as it comes, and can be read again" {
	mkfifo in out
	dump - <in >out 3>&- &
	exec 5>in 6<out
	head -200 "$TEXT" >&5
	read -r -t 120 first <&6
	is "$first " "$(head -1 "$REFERENCE")"
	exec 5>&-
	cat <&6 >events
	wait $!
	gzip <"$TEXT" | dump -r - | diff - <(cat "$REFERENCE" "$REFERENCE")
	zcat "$AWKWARD/perf-trace.txt.gz" | dump -r - | sort | uniq -u | diff - /dev/null
}

@test "no flipped byte crashes or hangs" {
	head -600 "$TEXT" >kernel.txt
	zcat "$AWKWARD/perf-trace.txt.gz" | sed -n 1,300p | fold -s -w 72 >perf.txt
	for file in kernel.txt perf.txt; do
		mangle flip 300 $file >said
		grep -q 'same_count=[1-9]' said
	done
}
