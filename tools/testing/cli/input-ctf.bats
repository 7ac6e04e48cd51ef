#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Reading CTF, on the recordings whose answers are in traces/ctf/README.rst.

load ../input/common

CTF=$TRACES/ctf

copy() {
	cp -r "$CTF/$1" "${2:-t}" && chmod -R u+w "${2:-t}"
}

@test "events, times and fields are those that babeltrace2 prints" {
	for trace in "$CTF"/*/; do
		dump "$trace" 2>said >events
		says "CTF: events=$(babeltrace2 "$trace" | wc -l) clock=0 gaps=0"
	done
	dump -d "$CTF/rping" | awk -F'\t' '$5 == "post_send" { print $1, $3, $7 }' |
		sed -E 's/ device=.* (wr_id=\S+ opcode=\S+).* (length=\S+).*/ \1 \2/' >events
	babeltrace2 --clock-cycles "$CTF/rping" | sed -nE 's/^\[0*([0-9]+)\].*:post_send:.* vpid = ([0-9]+),.* wr_id = (\S+), opcode = \( "(\w+)".* length = ([0-9]+),.*/\1 \2 wr_id=\L\3\E opcode=\4 length=\5/p' |
		diff - events
	is "$(wc -l <events)" 120
}

@test "an empty string does not take on an earlier event's text" {
	is "$(dump -d "$CTF/endless-eagain" | cut -f7 | grep -o 192.0.2.1 | wc -l)" \
		"$(cat "$CTF"/endless-eagain/rdma_? | grep -ao 192.0.2.1 | wc -l)"
}

@test "counts equal the programs' iterations" {
	is "$(operations "$CTF/rc-pingpong")" "verbs RECV 200 0 0;verbs SEND 200 0 0;"
	is "$(operations "$CTF/srq-pingpong")" "verbs RECV 96 0 0;verbs SEND 96 0 0;"
	is "$(operations "$CTF/send-bw-unsignalled")" "verbs RECV 200 0 0;verbs SEND 200 0 0;"
	is "$(rdmatrace requests --json "$CTF/send-bw-unsignalled" | grep -c upper_bound)" 198
	is "$(operations "$CTF/rping")" \
		"verbs RDMA_READ 20 0 0;verbs RDMA_WRITE 20 0 0;verbs RECV 80 0 0;verbs SEND 80 0 0;"
	is "$(operations "$CTF/fi-pingpong-tcp")" "fabric RECV 102 0 0;fabric SEND 102 0 0;"
	is "$(operations "$CTF/fabric-forms" | sed 's/verbs.*//; s/fabric //g')" \
		"READ 3 0 0;RECV 6 0 0;SEND 6 0 0;TRECV 6 0 0;TSEND 6 0 0;WRITE 6 0 0;"
	is "$(rdmatrace requests --json "$CTF/fi-pingpong-verbs" | grep -c '"client_queue":[1-9]')" 204
}

@test "healthy programs have no findings, and each fault has its own" {
	for trace in rc-pingpong rping send-bw-unsignalled fi-pingpong-tcp; do
		is "$trace $(findings "$CTF/$trace")" "$trace "
	done
	is "$(findings "$CTF/full-queue")" "post_failed/queue_full;"
	says "held 15 of 15"
	is "$(findings "$CTF/mistakes")" "mr_leak/null;post_failed/too_many_sges;"
	is "$(findings "$CTF/killed-peer")" "connection_lost/completion_error;"
	is "$(operations "$CTF/killed-peer")" "verbs RDMA_WRITE 13 0 8;"
	[[ $(findings "$CTF/cq-overflow") == "connection_lost/cq_error;"* ]]
	[[ $(findings "$CTF/endless-eagain") == "connection_lost/peer_closed;"* ]]
	grep -q 'READ to peer 0 got EAGAIN.*a peer shut down [^"]* before the first' said
	says connect_rejected
}

@test "show names the process and gives every field" {
	id=$(rdmatrace requests --json --failed "$CTF/killed-peer" | jq -sr '.[0].id')
	rdmatrace show "$id" "$CTF/killed-peer" >said
	grep -q 'verbs_cases.*post_send.*rkey=0x' said
	says "status=RETRY_EXC_ERR"
}

@test "the traces under a folder are merged by time, also after a rewind" {
	mkdir -p t/ust/uid/0
	copy rping t/ust/uid/0/64-bit
	copy mistakes t/ust/other
	dump t >events
	sort -c -s -n -k1,1 events
	is "$(wc -l <events)" "$({ dump "$CTF/rping"; dump "$CTF/mistakes"; } | wc -l)"
	dump -r t | diff - <(cat events events)
}

@test "a stream that is cut gives its whole packets, and leaves nothing behind" {
	printf '%s\n' "1 9 rdmatrace_verbs:post_send flags=2" "2 9 rdmatrace_verbs:poll_cq" |
		ctf.py t --repeat 5000
	truncate -s -100 t/channel_0
	mkdir scratch
	TMPDIR=$PWD/scratch fails t "the stream channel_0 is cut short or corrupt at byte"
	[ "$(grep -c post_send events)" -gt 2000 ]
	is "$(tail -1 events | cut -d' ' -f1)$(ls scratch)" lost
}

@test "one bad trace does not hide the others" {
	mkdir t
	copy rping t/good
	copy mistakes t/bad
	truncate -s 5000 t/bad/metadata
	fails t "t/bad/metadata is cut short"
	is "$(grep -vc ^lost events)" "$(dump t/good | wc -l)"
	echo "/* CTF 1.8 */ trace {" >t/bad/metadata
	fails t "cannot be opened"
	is "$(grep -vc ^lost events)" "$(dump t/good | wc -l)"
	fails t/bad "cannot be opened"
}

@test "no flipped byte crashes or hangs" {
	RANDOM=7
	for file in metadata rdma_0; do
		for _ in {1..20}; do
			rm -rf t && copy full-queue
			poke t/$file $((RANDOM % 4500)) '\xfe'
			run rdmatrace report --json t
			[[ $status == [02] ]]
		done
	done
}
