#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Reading trace.dat.

load ../input/common

setup_file() {
	V6=$BATS_FILE_TMPDIR/v6.dat REFERENCE=$BATS_FILE_TMPDIR/reference
	export V6 REFERENCE
	zcat "$AWKWARD/forms-v6.dat.gz" >"$V6"
	dump "$AWKWARD/forms-v7-zstd.dat" >"$REFERENCE"
}

# Where the first CPU's pages start in a file of version 6.
first_page() {
	trace-cmd dump --flyrecord -i "$1" | awk '/offset, size of cpu 0/ { print $1 }'
}

@test "every recording reads as libtracecmd reads it" {
	oracle "$TRACES"/*.dat "$AWKWARD"/*.dat "$V6" >counts
	is "$(oracle "$TRACES/healthy-v3.dat" "$AWKWARD/instance-split.dat" | xargs)" "16974 3585"
}

@test "either byte order, word size and page size reads as libtracecmd reads it" {
	for form in "--version 6 --big-endian --long 4" "--big-endian" "--long 4 --page-size 65536"; do
		# shellcheck disable=SC2086
		tracedat.py "$V6" made.dat $form
		is "$(oracle made.dat)" 4603
		dump made.dat | diff - "$REFERENCE"
	done
}

@test "zlib, no compression and gzip give the same events" {
	tracedat.py "$V6" zlib.dat --zlib --big-endian
	for file in zlib.dat "$AWKWARD"/forms-v{6,7-plain}.dat.gz; do
		dump "$file" 2>>said | diff - "$REFERENCE"
	done
	says "trace.dat v7 zlib: events=4603"
	says "kernel=6.12.122+deb12-amd64"
}

@test "a pipe gives the same events, also after a rewind" {
	gzip <"$AWKWARD/forms-v7-zstd.dat" | dump - | diff - "$REFERENCE"
	zcat "$AWKWARD/forms-v6.dat.gz" | dump -r - | diff - <(cat "$REFERENCE" "$REFERENCE")
}

@test "dates, offsets and scaled ticks move times as in libtracecmd" {
	tracedat.py "$V6" date.dat --date 1700000000000000
	tracedat.py "$V6" offset.dat --offset -5000000 --version 6
	tracedat.py "$V6" scaled.dat --clock x86-tsc --tsc 1654321 22
	is "$(oracle date.dat offset.dat scaled.dat | xargs)" "4603 4603 4603"
	dump date.dat 2>said | diff - "$REFERENCE"
	says "wall=1700000000000000000"
	dump scaled.dat 2>said >events
	says "clock=0"
}

@test "a clock that does not count nanoseconds is known as such" {
	tracedat.py "$V6" v6-tsc.dat --version 6 --clock x86-tsc
	for each in "$AWKWARD"/clock-{mono.dat:0,x86-tsc.dat:1,counter.dat:2} v6-tsc.dat:1; do
		dump "${each%:*}" 2>said >events
		says "clock=${each##*:}"
	done
}

@test "a large file and many CPUs give the same events, in order" {
	tracedat.py "$V6" two.dat --repeat 40
	dump two.dat | cut -f1,3- | sort >expected
	is "$(wc -l <expected)" $((40 * $(wc -l <"$REFERENCE")))
	for form in "--zlib" "--zlib --cpus 700" "--zlib --cpus 200 --page-size 16384"; do
		# shellcheck disable=SC2086
		tracedat.py "$V6" many.dat --repeat 40 $form
		dump many.dat >events
		sort -c -s -n -k1,1 events
		cut -f1,3- events | sort | cmp - expected
	done
}

@test "losses are marked, and a gap without a count gets the kernel's" {
	dump "$TRACES/lost-events.dat" 2>said >events
	says "gaps=3 lost=748"
	is "$(grep ^lost events | cut -d' ' -f2,3,6 | xargs)" \
		"cpu=1 count=257 wrapped=0 cpu=1 count=169 wrapped=0 cpu=1 count=-1 wrapped=0"
	dump "$AWKWARD/wrapped.dat" 2>said >events
	says "gaps=2 lost=12123"
	is "$(grep -c 'since=-1 .*wrapped=1' events)" 2
}

@test "events print as trace-cmd prints them, function names too" {
	dump -d "$V6" | awk -F'\t' '$5 ~ /^rpc_task_end|^svc_process/ { print $7 }' >events
	trace-cmd report "$V6" | sed -nE 's/.* (rpc_task_end|svc_process): +//p' | diff - events
	grep -q action=rpc_exit_task events
}

@test "a print format that crashes libtraceevent costs only its own text" {
	cp "$V6" bad.dat
	poke bad.dat "$(grep -abo 'REC->xid, __get_str(service)' bad.dat | cut -d: -f1)" '1/0     '
	dump -d bad.dat >events
	is "$(grep -c 'svc_process.*cannot be printed' events)" 60
	grep -q 'rpc_task_end.*action=rpc_exit_task' events
}

@test "what is not a trace is refused with the reason" {
	: >empty
	fails empty "the file is empty"
	fails missing "missing: No such file"
	fails "$(command -v dump)" "binary, and not a trace.dat"
	fails /dev/zero "longer than the limit"
	printf 'PERFILE2\x68\0\0\0' >perf.data
	fails perf.data '"perf script" cannot read this perf.data'
	mkdir folder
	fails folder "no CTF trace"
	cp "$V6" v9.dat && poke v9.dat 10 9
	fails v9.dat "only versions 6 and 7"
}

@test "a file that is cut gives what is left, and says so" {
	zcat "$AWKWARD/forms-v7-plain.dat.gz" >plain.dat
	for file in "$V6" plain.dat "$AWKWARD"/forms-v7-zstd.dat; do
		head -c $(($(stat -c%s "$file") - 12000)) "$file" >cut.dat
		fails cut.dat "cut short"
		[ "$(grep -vc ^lost events)" -gt 900 ]
		is "$(grep -v ^lost events | grep -cvxFf "$REFERENCE")" 0
		grep -q ^lost events
	done
	run -2 --separate-stderr rdmatrace report --json cut.dat
	is "$(jq .partial <<<"$output")" true
}

@test "a gzipped file that is cut gives all but the last 64 KiB before the cut" {
	head -c -12000 "$AWKWARD/forms-v6.dat.gz" >cut.gz
	head -c -65536 < <(zcat cut.gz 2>/dev/null) >least.dat
	fails least.dat "cut short"
	least=$(grep -vc ^lost events)
	[ "$least" -gt 500 ]
	fails cut.gz "cut short"
	[ "$(grep -vc ^lost events)" -ge "$least" ]
	is "$(grep -v ^lost events | grep -cvxFf "$REFERENCE")" 0
}

@test "reading goes on past a bad page" {
	page=$(($(first_page "$V6") + 3 * 4096))
	for each in '8:\xff\x7f:impossible length' '6:\x01:out of order' \
		'16:\x1d\x01\0\0\xfc\xff\xff\xff:impossible length'; do
		IFS=: read -r offset bytes cause <<<"$each"
		cp "$V6" bad.dat && poke bad.dat $((page + offset)) "$bytes"
		fails bad.dat "$cause"
		is "$(grep -c ^lost events)" 1
		is "$(tail -1 events)" "$(tail -1 "$REFERENCE")"
		is "$(grep -v ^lost events | grep -cvxFf "$REFERENCE")" 0
	done
}

@test "reading goes on past a block that does not decompress" {
	cp "$AWKWARD/instance.dat" bad.dat && chmod u+w bad.dat
	at=$(trace-cmd dump --options -i bad.dat | awk '/id, data offset/ && $3 && !found++ { print $2 }')
	poke bad.dat $((at + 12)) '\0\0'
	fails bad.dat "does not decompress"
	[ "$(grep -vc ^lost events)" -gt 900 ]
}

@test "no cut passes as whole" {
	tracedat.py "$V6" zlib.dat --zlib
	for file in "$V6" zlib.dat "$AWKWARD/instance-split.dat"; do
		mangle cut 100 "$file" >said
		says "same_count=0 unnoticed=0"
	done
}

@test "no flipped byte crashes or hangs" {
	tracedat.py "$V6" plain.dat
	for file in "$V6" plain.dat "$AWKWARD/instance-split.dat"; do
		mangle flip 200 "$file" >said
		grep -q 'damaged=[1-9]' said
	done
}
