# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A message is too long for its Receive. The wire holds it back until both programs are stopped.

guest() {
	local retries

	trap 'wire; kill -KILL $server $client' EXIT
	retries=$(counter rxe1 hw_counters/completer_retry_err)
	wire loss 100%
	ibv_rc_pingpong -d rxe0 -g 1 -e -s 16 &
	server=$!
	wait_for 30 sh -c 'ss -ltn | grep -q :18515'
	ibv_rc_pingpong -d rxe1 -g 1 -e -s 512 127.0.0.1 &
	client=$!
	wait_for 30 counter_above rxe1 hw_counters/completer_retry_err "$retries"
	look retrying
	kill -STOP "$server" "$client"
	wire
	wait_for 30 has_two_qps ERR ibv_rc_pingpong
	rdma -j resource show qp >qps.json
	echo "$client" >pid
	look_as_nobody job --pid "$client"
	look_as_nobody host
	read_out job --pid "$client"
}

verify() {
	holds retrying 'any(.findings[]; .cause == "retransmits" and
		(.summary | test("^completer_retry_err rose by [0-9]+ on rxe1/1")))'
	verdict job OUTAGE 1
	holds job 'faults[0] | .kind == "connection_lost" and .cause == "qp_error"'
	assert_eq "$(jq -c '.qps | map([.number, .peer_number, .state])' job.json)" \
		"$(jq -c "map(select(.pid == $(<pid)) | [.lqpn, .rqpn, .state])" qps.json)"
	holds host 'any(.findings[]; .summary | startswith("ibv_rc_pingpong (pid"))'
}
