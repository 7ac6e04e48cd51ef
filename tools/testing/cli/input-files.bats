#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Files as people send them: compressed, in archives and folders, and from perf.

load ../input/common

FIELD=$TRACES/field
CLIENT=$TRACES/two-hosts-client.dat
SERVER=$TRACES/two-hosts-server.dat

setup_file() {
	zcat "$AWKWARD/forms-kernel.txt.gz" >"$BATS_FILE_TMPDIR/kernel.txt"
}

# counts FILE...: what must not depend on how the files were packed.
counts() {
	rdmatrace report --json "$@" | jq -c '[.events, .requests, (.hosts | length)]'
}

# partial FILE TEXT: there are results, and a warning with TEXT.
partial() {
	run -2 --separate-stderr rdmatrace report --json "$1"
	# shellcheck disable=SC2154
	echo "$stderr" >said
	says "$2"
	is "$(jq '.partial and .requests.completed > 0' <<<"$output")" true
}

@test "every compression gives the plain file's events, from a file or a pipe" {
	for file in "$BATS_FILE_TMPDIR/kernel.txt" "$CLIENT"; do
		dump "$file" >plain
		for packer in gzip xz zstd bzip2; do
			$packer -1 <"$file" >packed
			dump packed | diff - plain
			dump -r - < <(cat packed) | diff - <(cat plain plain)
		done
		gzip <packed | dump - | diff - plain
	done
}

@test "gzip's members are joined, and its padding is ignored" {
	text=$BATS_FILE_TMPDIR/kernel.txt
	{ head -2000 "$text" | gzip; tail -n +2001 "$text" | gzip; } >two.gz
	{ gzip <"$text"; head -c 512 /dev/zero; } >padded.gz
	dump two.gz | diff - <(dump "$text")
	dump padded.gz | diff - <(dump "$text")
}

@test "compressed data that is cut or changed is damage" {
	for packer in gzip xz zstd bzip2; do
		$packer -1 <"$BATS_FILE_TMPDIR/kernel.txt" | head -c -200 >short
		fails short "the $packer data is cut short"
		[ "$(wc -l <events)" -gt 500 ]
	done
	gzip <"$BATS_FILE_TMPDIR/kernel.txt" >changed.gz
	poke changed.gz $(($(stat -c%s changed.gz) - 8)) 'XXXX'
	fails changed.gz "its checksum is wrong"
}

@test "each recording of a folder or an archive is a source, and other files are passed over" {
	mkdir -p case/server/.hidden
	cp "$CLIENT" case/a.dat
	xz -1 <"$SERVER" >case/server/b.dat.xz
	cp "$TRACES/link-down.dat" case/server/.hidden/
	echo "It hangs at ten." >case/README
	head -c 5000 "$(command -v dump)" >case/core
	rdmatrace export --format html -o case/report.html "$CLIENT"
	mkfifo case/fifo
	expected=$(counts "$CLIENT" "$SERVER")
	is "$(counts "case")" "$expected"
	rm -r case/fifo case/server/.hidden
	tar -czf case.tgz case
	zip -qr case.zip case
	tar -cf nested.tar case.zip
	for archive in case.tgz case.zip nested.tar; do
		is "$(counts $archive)" "$expected"
	done
	is "$(counts - < <(cat case.zip))" "$expected"
	is "$(rdmatrace report --json case.tgz | jq -r '.hosts[0].file')" case.tgz:case/a.dat
}

@test "CTF is read from an archive, and beside other kinds, and leaves nothing behind" {
	mkdir tmp both
	export TMPDIR=$PWD/tmp
	cp -r "$TRACES/ctf/fabric-forms" both/
	tar -czf ctf.tgz both
	is "$(counts ctf.tgz)" "$(counts both)"
	cp "$CLIENT" both/
	is "$(counts both)" "$(counts "$CLIENT" both/fabric-forms)"
	is "$(ls -A tmp)" ""
}

@test "no member is written by its own path" {
	mkdir -p tmp/inner
	cp -r "$TRACES/ctf/fabric-forms" ctf
	cp "$CLIENT" a.dat
	tar -cPf up.tar --transform "s|^a|$PWD/planted|;s|^ctf|../../planted|" a.dat ctf
	is "$(TMPDIR=$PWD/tmp/inner counts up.tar)" "$(counts ctf a.dat)"
	is "$(find . -name 'planted*')" ""
}

@test "a broken recording among others, or a cut archive, makes the results partial" {
	mkdir case
	cp "$CLIENT" case/a.dat
	head -c 300 "$SERVER" >case/b.dat
	partial case "case/b.dat: the file is cut short"
	cp "$SERVER" case/b.dat
	tar -cf - case/a.dat case/b.dat | head -c -30000 >cut.tar
	partial cut.tar "the archive is cut short"
}

@test "what holds no recording, or unpacks without end, is refused" {
	echo hello >README
	zip -q none.zip README
	fails none.zip "holds no trace.dat"
	zip -q -P secret locked.zip README
	fails locked.zip "encrypted"
	cp "$CLIENT" 0
	for level in 1 2 3 4 5; do
		tar -cf $level $((level - 1))
	done
	fails 5 "nested deeper than the limit"
	{ head -c 10 "$CLIENT"; head -c 300M /dev/zero; } | zstd >endless.zst
	fails endless.zst "unpacks to more than the limit"
}

@test "300 files need few descriptors" {
	mkdir many
	for i in $(seq 100 399); do
		sed "s/xid=0x.../xid=0x$i/; s/-3310/-$i/; s/ 514/ $i/" "$FIELD/prose-last-line.txt" >many/"$i"
	done
	tar -cf many.tar many
	ulimit -n 64
	for paths in many many.tar 'many/*'; do
		# shellcheck disable=SC2086
		is "$(rdmatrace report --json $paths | jq .requests.completed)" 600
	done
}

@test "perf.data gives the events of perf script, however it is packed" {
	perf script -f --ns -i "$FIELD/perf.data" | dump - >expected
	[ "$(wc -l <expected)" -gt 500 ]
	dump "$FIELD/perf.data" | diff - expected
	gzip <"$FIELD/perf.data" | dump - | diff - expected
	run -2 env PATH=/nowhere "$(command -v dump)" "$FIELD/perf.data"
	[[ $output == *"install perf"* ]]
}

@test "plain perf trace leaves out what is 0, and drops signs" {
	is "$(rdmatrace report --json "$FIELD/perf-trace-plain.txt" | jq .requests.completed)" \
		"$(grep -c 'xprtrdma_reply(' "$FIELD/perf-trace-plain.txt")"
	is "$(findings "$FIELD/perf-trace-plain.txt")" ""
	sed '$a 99999.0 kworker/66 rpcrdma:xprtrdma_wc_receive(cq_id: 2, completion_id: 9, status: 12)' \
		"$FIELD/perf-trace-plain.txt" >failed.txt
	is "$(findings failed.txt)" "connection_lost/completion_error;"
	says RETRY_EXC_ERR
}

@test "lines that were cut down to their time give the same events" {
	dump "$BATS_FILE_TMPDIR/kernel.txt" | cut -f1,5- >expected
	for keep in '\1\2\3' '\1\3' '\3' '> \3'; do
		sed -E "s/^[^#].*(\[[0-9]{3}\] )(.{5} ) *([0-9.]+: )/$keep/" "$BATS_FILE_TMPDIR/kernel.txt" |
			dump - | cut -f1,5- | diff - expected
	done
}

@test "a mail in base64 is told to be decoded, and wide characters are converted" {
	fails "$FIELD/base64-mail.txt" "decode it"
	for charset in UTF-32 UTF-16LE; do
		iconv -t $charset "$BATS_FILE_TMPDIR/kernel.txt" | dump - |
			diff - <(dump "$BATS_FILE_TMPDIR/kernel.txt")
	done
}
