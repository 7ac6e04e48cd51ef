# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A client that stalls, falls silent or sends nonsense: the server says what it did, and why.

# peer SESSION_NUMBER STEP...
peer() {
	local number=$1

	shift
	/src/build/tests/rtrs-peer "$ADDR" "sess=$number" "path=$((number + 256))" "$@" >"peer-$number"
}

# peer_until REGEX SESSION_NUMBER STEP...: the peer stays until such an event comes.
peer_until() {
	local event=$1

	shift
	peer "$@" "await:/run/seen-$1" &
	wait_for 120 traced "$event"
	touch "/run/seen-$1"
	wait $!
}

guest() {
	local silent stalled crowded

	fresh_modules "$MODULES" always_invalidate=N sess_queue_depth=4
	start_trace
	peer_until 'path_stop: sess=0x00000001' 1 connect 'info:not a word' &
	silent=$!

	peer 2 magic=7 connect magic=0x1bbd version=0x300 connect version=0x200 \
		cid=1 connect cid=0 first=0 connect

	# A path that never gets its info request keeps its own successor out.
	peer 3 connect connect await:/run/replayed &
	stalled=$!
	wait_for 60 traced reason=CON_EXISTS
	peer_until reason=PATH_STATE 4 connect info:twice connect

	# A count of 1 in the wrong byte order is 256.
	peer_until reason=BAD_TYPE 5 connect info:nonsense buf=1 type=3 sg_count=256 request \
		buf=2 sg_count=0 usr_len=9 request buf=3 type=2 request buf=0 type=77 request
	peer_until reason=BAD_BUFFER 6 connect info:outside buf=2 offset=131072 request

	# With no receives posted, 13 responses fill a send queue made for 4 buffers.
	peer 7 connections=2 connect cid=1 connect info:crowded count=14 request \
		await:/run/full receive &
	crowded=$!
	wait_for 60 traced rtrs_srv_sq_full
	touch /run/full
	wait $crowded

	wait $silent
	replay
	touch /run/replayed
	wait $stalled
	wait_for 60 eval "[ \$(grep -c rtrs_srv_path_close $TRACING/trace) = 6 ]"
	save_trace
}

verify() {
	local waited

	assert_event 'rtrs_srv_path_open sess=0x00000001 path=0x00000101 replay=0 sessname=not_a_word' 1
	assert_event 'rtrs_srv_path_stop sess=0x00000001 state=CONNECTED reason=HEARTBEAT_LOST' 1
	assert_ge "$(field old_ms 'rtrs_srv_path_state sess=0x00000001 state=CLOSING')" 30000 \
		'the time of six heartbeats'

	assert_eq "$(xargs <peer-2)" 'rejected -104 rejected -104 rejected -104 rejected -6'
	assert_event 'rtrs_srv_con_reject sess=0x00000000 reason=BAD_REQUEST error=-104 server=192.0.2.1:1234' 1
	assert_event 'rtrs_srv_con_reject sess=0x00000002 reason=BAD_VERSION error=-104' 1
	assert_event 'rtrs_srv_con_reject sess=0x00000002 cid=1 reason=BAD_CID error=-104' 1
	assert_event 'rtrs_srv_con_reject sess=0x00000002 reason=NO_SESSION error=-6' 1

	assert_eq "$(xargs <peer-3)" 'accepted rejected -104'
	assert_event 'rtrs_srv_con_reject path=0x00000103 reason=CON_EXISTS state=CONNECTING' 1
	assert_event 'rtrs_srv_path_open path=0x00000103 replay=0' 0
	waited=$(field state_ms 'rtrs_srv_path_open path=0x00000103 state=CONNECTING replay=1')
	assert_ge "$waited" "$(field state_ms 'rtrs_srv_con_reject reason=CON_EXISTS')" 'time in the state'
	assert_ge "$(field old_ms 'rtrs_srv_path_state path=0x00000103 old_state=CONNECTING')" "$waited"
	assert_event 'rtrs_srv_con_reject path=0x00000104 reason=PATH_STATE state=CONNECTED' 1

	assert_event 'rtrs_srv_drop sess=0x00000005 buf=1 reason=BAD_SG_COUNT value=256' 1
	assert_event 'rtrs_srv_drop sess=0x00000005 buf=[23] reason=BAD_USR_LEN value=9' 2
	assert_event 'rtrs_srv_drop sess=0x00000005 buf=0 reason=BAD_TYPE value=77' 1
	assert_event 'rtrs_srv_arrive sess=0x00000005' 4
	assert_event 'rtrs_srv_response sess=0x00000005' 0
	assert_event 'rtrs_srv_drop sess=0x00000006 buf=2 reason=BAD_BUFFER value=131072' 1
	assert_event 'rtrs_srv_path_stop sess=0x0000000[56] state=CONNECTED reason=BAD_MESSAGE' 2

	assert_event 'rtrs_srv_sq_full sess=0x00000007 cid=1' "$(count 'send queue full' dmesg.log)"
	assert_event 'rtrs_srv_response sess=0x00000007' 14
}
