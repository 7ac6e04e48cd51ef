#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# OK needs evidence: what was recorded and not understood is said.

load ../input/common

setup_file() {
	trace-cmd report "$TRACES/healthy-v3.dat" >"$BATS_FILE_TMPDIR/healthy.txt"
}

# unsure FILE CAUSE TEXT...: the verdict is a blind spot, which says each TEXT.
unsure() {
	local text

	run -1 rdmatrace diagnose "$1"
	[[ $output == UNSURE* ]] || { echo "$output"; return 1; }
	is "$(findings "$1")" "blind_spot/$2;"
	for text in "${@:3}"; do
		says "$text"
	done
}

# healthy SCRIPT: a healthy trace, edited by sed, in the file "t".
healthy() {
	sed -E "$1" "$BATS_FILE_TMPDIR/healthy.txt" >t
	run -1 cmp -s t "$BATS_FILE_TMPDIR/healthy.txt"
}

# with LINE: the same, with one more event.
with() {
	healthy "200{p; s|( [0-9]+\.[0-9]+: ).*|\1$1|}"
}

@test "an event that is worded in an unknown way is named" {
	healthy '/xprtrdma_wc_send:/s/status=/outcome=/; /xprtrdma_wc_send:/s/ \(0.*//'
	unsure t unknown_format "xprtrdma_wc_send is worded in an unknown way" "so this is unknown"
}

@test "a needed field that a trace.dat lacks is not read as 0" {
	trace-cmd convert --compression none -i "$TRACES/healthy-v3.dat" -o plain.dat &>said
	sed '/name: xprtrdma_wc_send$/,/print fmt/s/ status;/ statuz;/' plain.dat >t
	unsure t unknown_format "xprtrdma_wc_send has no field status"
}

@test "a status that is not understood is no success" {
	with 'rtrs_clt_con_error: sess=0x1 path=0x2 cid=1 status=SOMETHING_NEW vendor_err=0x0'
	unsure t unknown_format "rtrs_clt_con_error has no readable field status"
}

@test "an unknown RDMA event is a blind spot if it shows a failure" {
	for event in 'svcrdma_future: cq.id=1 status=REM_ACCESS_ERR (10/0x88)' \
		'xprtrdma_future: status=12' 'xprtrdma_future: rc=-5' 'rtrs_clt_future: error=-EIO' \
		'xprtrdma_future_err: mr.id=3' 'cm_future: status=BROKEN'; do
		with "$event"
		unsure t unknown_format "${event%%:*}"
	done
}

@test "a harmless unknown event is only mentioned" {
	with 'xprtrdma_deferred: cq.id=1 status=SUCCESS (0/0x0) rc=4'
	run -0 rdmatrace report t
	[[ $output == OK*xprtrdma_deferred* ]]
	healthy 's/xprtrdma_post_recv:/xprtrdma_post_one:/'
	run -0 rdmatrace diagnose t
	run -0 rdmatrace report "$TRACES/healthy-v3.dat"
	[[ $output != *Unread* ]]
}

@test "a needed event under another name is missed" {
	healthy 's/svcrdma_wc_recv:/svcrdma_wc_rx:/'
	unsure t missing_events "svcrdma_wc_recv is missing" svcrdma_wc_rx
	healthy '/svcrdma_wc_recv:/d'
	run -0 rdmatrace diagnose t
}

@test "an RPC that failed is not dropped for want of proof that it was RDMA's" {
	for name in failed-unsent transmit-loop; do
		sed -E 's/xprtrdma_(rpc_done|op_allocate)/xprtrdma_new/' "$TRACES/field/$name.txt" >t
		unsure t missing_events "1 of the client's RPCs failed"
	done
}

@test "the kernel's events are not taken for ours of the same name" {
	run -3 rdmatrace diagnose "$TRACES/field/kernel-mr-events.txt"
	run -0 rdmatrace report "$TRACES/field/old-mount-flush.txt"
	[[ $output == *"stock events"* && $output != OK* ]]
}

@test "more names than can be kept make the results partial" {
	awk 'BEGIN { for (i = 0; i < 70000; i++)
		printf "t-7 [000] 1.%06d: svc_process: addr=192.0.2.1 xid=0x%x service=nfsd vers=3 proc=%0240d\n", i, i, i }' >t
	run -2 rdmatrace report t
	[[ $output == *"different names"* ]]
}

@test "no fault becomes OK when one event or field is reworded" {
	cd "$TRACES"
	reword.py --seed 11 --each 3 {bad-header,link-down,nfsd-restart,no-route}.dat \
		{reconnect-storm,retry-exceeded,slow-disk,slow-network}.dat \
		faults/{drift,enospc,estale,grace,jukebox,lease,loss,mtu,noisy,one-export}.dat \
		faults/{one-path,one-way,own-port-down,periodic,rnbd-shrunk,rnbd-throttled}.dat \
		faults/{server-only-slow-disk,slots,soft}.dat field/*-{5.4,5.15,6.1,rhel8}.txt \
		field/old-*-error.txt >"$BATS_TEST_TMPDIR/said" || { cat "$BATS_TEST_TMPDIR/said"; false; }
	grep -E '^tried=[0-9]{3,} missed=0' "$BATS_TEST_TMPDIR/said"
}
