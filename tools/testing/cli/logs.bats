#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Logs as input. The made-up lines are worded as the source that prints each has it.

load ../input/common

LOGS=$TRACES/logs

# told FILE...: "kind/cause: summary" for each finding, in the file "said".
told() {
	rdmatrace diagnose --json "$@" >found || [ $? = 1 ]
	jq -r '.findings[] | select(.severity != "info") | "\(.kind)/\(.cause): \(.summary)"' found >said
}

# means TEXT: the log on standard input gives one finding, which has TEXT.
means() {
	told -
	is "$(wc -l <said)" 1
	says "$1"
}

silent() {
	run -3 rdmatrace diagnose "$@"
	[[ $output == "NO DATA"* ]]
}

@test "every form of dmesg, the journal and syslog gives the time and the host" {
	export TZ=UTC
	while IFS='|' read -r prefix time host; do
		echo "${prefix}rtrs_client L610: <vol7>: RDMA failed: remote access error" |
			means "REM_ACCESS_ERR ($host${host:+, }vol7)"
		is "$(grep -m1 -oP '"time_ns": *\K\w+' found)" "$time"
	done <<-'EOF'
		[ 5150.210044] |5150210044000|
		[ 5150.210044 <    0.000012>] |5150210044000|
		<3>[ 5150.210044][ T811] |5150210044000|
		kern  :err   : [ 5150.210044] |5150210044000|
		3,812,5150210044,-;|5150210044000|
		> node7: [ 5150.210044] |5150210044000|
		node7: [ 5150.210044] |5150210044000|node7
		[ 5150.210044] node7 kernel: |5150210044000|node7
		[Tue Mar  4 02:10:05 2025] |1741054205000000000|
		2025-03-04T02:10:05,250000+00:00 |1741054205250000000|
		2025-03-04T03:10:05+0100 node7.lab kernel: [ 5150.210044] |1741054205000000000|node7.lab
		Tue 2025-03-04 02:10:05 UTC node7 kernel: |1741054205000000000|node7
		1741054205.500000 node7 kernel: |1741054205500000000|node7
		|null|
	EOF
}

@test "a date with no year goes on into the next" {
	means "did not answer" <<-'EOF'
		Dec 31 23:59:50 n1 kernel: nfs: server filer not responding, still trying
		Jan  1 00:00:20 n1 kernel: nfs: server filer OK
	EOF
	is "$(jq '.findings[0] | (.end_ns - .time_ns) / 1e9 | round' found)" 30
}

@test "mlx5's CQEs are decoded, from every kernel and from a program" {
	means "RDMA Write failed with REM_ACCESS_ERR (mlx5_1, QP 0x24c)" <"$LOGS/log-mlx5-cqe.txt"
	means "Receive failed with LOC_LEN_ERR (mlx5_0, QP 0x1a3)" <<-'EOF'
		[9.1000] infiniband mlx5_0: dump_cqe:273:(pid 0): WC error: 1, Message: local length error
		[9.1001] cqe_dump: 00000000: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
		[9.1002] cqe_dump: 00000010: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
		[9.1003] cqe_dump: 00000020: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
		[9.1004] cqe_dump: 00000030: 00 00 00 00 00 00 d7 01 00 00 01 a3 00 07 11 e2
	EOF
	for header in 'mlx5_2:dump_cqe:262:(pid 0): dump error cqe' 'mlx5: n1: got completion with error:'; do
		printf '%s\n' "$header" "00000000 00000000 00000000 00000000"{,,} \
			"00000000 00008914 10000bb2 00004ed2" |
			means "RDMA Read failed with REM_OP_ERR ("
		says "QP 0xbb2"
	done
	head -1 "$LOGS/log-mlx5-cqe.txt" | means "a status that the log leaves out (mlx5_1)"
}

@test "an adapter's error is the cause of the flushes that a protocol logs" {
	{ sed 's/204410.551203/5150.210000/' "$LOGS/log-mlx5-cqe.txt"; tail -n +2 "$LOGS/log-rtrs.txt"; } |
		means "RDMA Write failed with REM_ACCESS_ERR (vol7, mlx5_1, QP 0x24c, peer 192.0.2.12)"
	tail -n +2 "$LOGS/log-rtrs.txt" | means "connection_lost/unknown: only flushes"
}

@test "the kernel's lines each mean what their source means" {
	while IFS='|' read -r line meaning; do
		echo "[ 900.000000] $line" | means "$meaning"
	done <<-'EOF'
		rpcrdma: Recv: local length error (1/0xd7)|Recv failed with LOC_LEN_ERR
		rpcrdma: connection to 192.0.2.4:20049 closed (-111)|connect_rejected
		rpcrdma: connection to 192.0.2.4:20049 closed (-101)|ENETUNREACH
		rpcrdma: removing device mlx4_0 for 192.0.2.4:20049|connection_lost/device_removed
		svcrdma: write ctx: remote access error (10/0x88)|RDMA Write failed with REM_ACCESS_ERR
		svcrdma: Send: transport retry counter exceeded (12/0x81)|Send failed with RETRY_EXC_ERR
		nfs: server filer not responding, timed out|does not say whether this connection uses RDMA
		rtrs_client L353: <s>: Failed IB_WR_REG_MR: memory bind operation error|FastReg failed with MW_BIND_ERR
		rtrs_client L453: <s>: IO write request failed: error=-ECONNABORTED path=ip:192.0.2.1@ip:192.0.2.2 [mlx5_0:1] notify=0|connection_lost
		rtrs_client L1930: <s>: Connect rejected: status 28 (consumer defined), rtrs errno -EINVAL|consumer defined: EINVAL
		rtrs_client L1990: <s>: CM error (CM event: unreachable, err: -110)|connect_failed
		rnbd_client L430: </dev/sdb@s> write I/O failed with err: -5|io_errors
		rnbd_client L640: </dev/sdb@s> Device disconnected.|connection_lost
		rtrs_server L1261: <s>: RNR retry counter exceeded (wr_cqe: 00000000c2a1, type: 0, vendor_err: 0x87, len: 0)|RNR_RETRY_EXC_ERR
		rtrs_client L1491: <s>: HB err handler for path=ip:192.0.2.1@ip:192.0.2.2|connection_lost/heartbeat_lost
		rtrs_server L691: <s>: HB err handler for path=ip:192.0.2.1@ip:192.0.2.2|connection_lost/heartbeat_lost
		rtrs_client L1925: <s>: Previous session is still exists on the server, please reconnect later|connect_rejected
		rtrs_client L2040: <s>: CM event: device removal, status: 0|connection_lost/device_removed
		rtrs_client L2650: <s>: rtrs_send_path_info() failed: err=-110 path=ip:192.0.2.1@ip:192.0.2.2 [mlx5_0:1]|ETIMEDOUT
		nvme nvme3: MEMREG for CQE 0x00000000c2a1b3f4 failed with status memory management operation error (6)|MEMREG failed with MW_BIND_ERR (nvme3)
		nvme nvme3: I/O 17 QID 2 timeout|connection_lost/command_timeout: a command timed out (nvme3)
		nvme nvme3: I/O tag 17 (2011) opcode 0x2 (Read) QID 2 timeout|connection_lost/command_timeout
		nvme nvme3: starting error recovery|does not say whether this connection uses RDMA
		nvme nvme3: Connect rejected: status 8 (invalid service ID).|rejected: invalid service ID (nvme3)
		nvme nvme3: Connect rejected: status 28 (consumer defined) nvme status 6 (resource not found).|rejected: resource not found
		nvme nvme3: rdma connection establishment failed (-110)|ETIMEDOUT
		nvme nvme3: Connect Invalid Data Parameter, subsysnqn "nqn.x"|no such subsystem
		nvmet_rdma: RDMA READ for CQE 0x00000000c2a1b3f4 failed with status transport retry counter exceeded (12).|RDMA READ failed with RETRY_EXC_ERR
		nvmet_rdma: RDMA WRITE for CQE failed with status remote access error (10).|RDMA WRITE failed with REM_ACCESS_ERR
		nvmet: ctrl 4 keep-alive timer (5 seconds) expired!|connection_lost/keep_alive_timeout
		RPC/RDMA backchannel overflow|connection_lost/backchannel_overflow
		mlx5_core 0000:3b:00.0: poll_health:801:(pid 0): device's health compromised - reached miss count|firmware stopped responding (0000:3b:00.0)
		mlx5_core 0000:3b:00.0: poll_health:785:(pid 0): Fatal error 3 detected|had a fatal error
		rxe0: qp#17 make_send_cqe: non-flush error status = 12|RETRY_EXC_ERR
		DMAR: [DMA Read NO_PASID] Request device [3b:00.0] fault addr 0xffe00000 [fault reason 0x06] PTE Read access is not set|IOMMU refused an access by device 3b:00.0
		mlx5_core 0000:41:00.1: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021 address=0xfe0000 flags=0x0020]|device 0000:41:00.1
	EOF
}

@test "NCCL's and UCX's errors are read in each version's words" {
	while IFS='|' read -r line meaning; do
		printf '%b\n' "$line" | means "$meaning"
	done <<-'EOF'
		g1:4:5 [2] net_ib.cc:818 NCCL WARN NET/IB : Got completion with error 10, opcode 1, len 0, vendor err 136|REM_ACCESS_ERR (g1)
		0: g1:4:5 [7] net_ib.cc:1984 NCCL WARN NET/IB: Got completion from peer 192.0.2.9<437> with status=12 opcode=1 len=0 vendor err 129 (Send) hca mlx5_17|RETRY_EXC_ERR (g1, mlx5_17, peer 192.0.2.9)
		[2025-10-23 11:51:15] g1:4:5 [0] ib_plugin.c:2033 NCCL WARN NET/IB: Got completion from peer 192.0.2.9<600> with status=IBV_WC_RNR_RETRY_EXC_ERR(13) opcode=IBV_WC_SEND(0) hca mlx5_0|RNR_RETRY_EXC_ERR (g1, mlx5_0, peer 192.0.2.9)
		[c1:9:0:9] ib_mlx5_log.c:177  Remote access on mlx5_0:1/RoCE (synd 0x13 vend 0x88 hw_synd 0/0)\n[c1:9:0:9] ib_mlx5_log.c:177  RC QP 0x3f wqe[7]: RDMA_READ s-- [rva 0x7f rkey 0x1] [rqpn 0x41 dlid=0 sl=0 port=1 src_path_bits=0 dgid=::ffff:192.0.2.7 sgid_index=3]|RDMA_READ failed with REM_ACCESS_ERR (c1, mlx5_0/1, QP 0x3f, peer
		g1:4:5 [0] NCCL INFO NET/IB: handle: Got completion with error (devIndex=0, wc->status=(IBV_WC_RETRY_EXC_ERR)12, wc->opcode=(IBV_WC_SEND)0, wc->wr_id=1)|RETRY_EXC_ERR (g1)
		g1:4:5 [0] common.cc:179 NCCL WARN NET/IB : mlx5_2:1 Got non-fatal async event: port error(10)|port mlx5_2/1 of g1 went down
		g1:4:5 [0] common.cc:127 NCCL WARN NET/IB : mlx5_2:1 async fatal event on CQ (0x7f10) handle=3 cqe=255: CQ error|connection_lost/cq_error
		g1:4:5 [0] common.cc:123 NCCL WARN NET/IB : mlx5_2:1 async fatal event: local catastrophic error|the adapter failed: local catastrophic error
		[c1:9:0] ib_mlx5_log.c:105  Error on QP 0x2a1 wqe[012]: Transport retry count exceeded (synd 0x15 vend 0x81) opcode SEND|SEND failed with RETRY_EXC_ERR (c1, QP 0x2a1)
		[c1:9:0] ib_mlx5_log.c:113  Error on mlx5_0:1 QP 0x2a1 wqe[012]: Remote access (synd 0x13 vend 0x88 hw_synd 0/0) opcode RDMA_READ|RDMA_READ failed with REM_ACCESS_ERR (c1, mlx5_0/1, QP 0x2a1)
		[c1:9:0:9] rc_verbs_impl.h:95   Fatal: receive completion[0] with error on mlx4_0/0x55d0: local length error, vendor_err 0xd7 wr_id 0x1|LOC_LEN_ERR (c1, mlx4_0)
		[1741054205.1234] [c1:9    :a] ib_device.c:475  UCX  ERROR IB Async event on mlx5_0: local access violation work queue error on QPN 0x3f|connection_lost/qp_error
		[c1:9:0:9] rc_verbs_iface.c:63   FATAL: send completion with error: transport retry counter exceeded|RETRY_EXC_ERR (c1)
	EOF
}

@test "a message is found however long the text before it is" {
	for indent in '' x xx xxx; do
		echo "g1:4:5 $indent NCCL WARN NET/IB : Got completion with error 12, opcode 1" |
			means RETRY_EXC_ERR
		echo "[c1:9:0] $indent send completion with error: remote access error" |
			means REM_ACCESS_ERR
	done
}

@test "NVMe over TCP and PCIe is not taken for RDMA" {
	cat >other.log <<-'EOF'
		[ 900.000000] nvme nvme0: I/O tag 3 (1003) opcode 0x2 (Read) QID 1 timeout, reset controller
		[ 901.000000] nvme nvme1: I/O tag 3 (1003) type 4 opcode 0x2 (Read) QID 1 timeout
		[ 901.000100] nvme nvme1: starting error recovery
		[ 902.000000] nvme nvme2: starting error recovery
		[ 902.000100] nvme nvme2: Reconnecting in 10 seconds...
		[ 912.000000] nvme nvme2: failed to connect socket: -111
	EOF
	silent other.log
}

@test "every repeat of a line is counted" {
	yes '[ 900.000000] rtrs_client L1930: <s>: Connect rejected: status 8 (invalid service ID), rtrs errno 0' |
		sed 12345q >many.log || true
	means "12345 connects rejected" <many.log
	sed 's/rtrs_client.*/rnbd_client L430: <sdb@s> read I\/O failed with err: -5/' many.log |
		means "12345 requests failed"
}

# completion HOST PEER STATUS
completion() {
	echo "$1:41:45 [2] net_ib.cc:1295 NCCL WARN NET/IB : Got completion from peer 192.0.2.$2<401> with error $3, opcode 0, len 0, vendor err 129"
}

@test "the peer that many hosts time out towards is named, from one file or many" {
	mkdir job
	{ completion gpu00 3 5; completion gpu00 8 12; } >job/00.log
	for host in $(seq 10 49); do
		completion "gpu$host" 54 12 >"job/$host.log"
		completion "gpu$host" "$host" 5 >>"job/$host.log"
	done
	cat job/* | means "40 hosts time out towards 192.0.2.54"
	cp said together
	told job
	diff said together
}

@test "a log with no failure is never OK, and says what it is" {
	cat >boot.log <<-'EOF'
		[    4.100000] mlx5_core 0000:3b:00.0 eth2: Link down
		[    9.100000] mlx5_core 0000:3b:00.0 eth2: Link up
		[   12.000000] RPC: Registered rdma transport module.
		[   13.000000] rpcrdma: connection to 192.0.2.40:20049 on mlx4_0, memreg 5 slots 32 ird 16
		[   14.000000] nvme nvme0: I/O 12 QID 3 timeout, aborting
	EOF
	silent boot.log
	[[ $output == *"kernel log"*"rdmatrace record"* ]]
	echo 'Mar  4 02:10:05 n1 systemd[1]: Started Session 4 of user root.' >messages
	silent messages
	[[ $output == *"system log"* ]]
	echo 'g1:4:5 [0] NCCL INFO Bootstrap : Using eth0' >job.out
	silent job.out boot.log
	[[ $output == *"log of NCCL"* ]]
}

# What Linux logged during the lab's scenarios of these names.
@test "the lab's own logs give the fault that was injected" {
	while read -r scenario meaning; do
		means "$meaning" <"$LOGS/lab-$scenario.log"
	done <<-'EOF'
		retry-exceeded RETRY_EXC_ERR
		failing-disk io_errors
		failover connection_lost
		refused connect_rejected
		unreachable connect_failed
		nvme-blackhole connection_lost/command_timeout
	EOF
}

# with_markers SECONDS FILE: the trace on standard input, with FILE's lines as markers at that time.
with_markers() {
	awk -v at="$1" -v file="$2" '!done && match($0, / [0-9]+\.[0-9]+: /) && substr($0, RSTART) + 0 > at {
		while ((getline line <file) > 0) {
			sub(/^\[[^]]*\] /, "", line)
			printf "rdmatrace-9 [000] ..... %.6f: tracing_mark_write: rdmatrace: log=%s\n", at, line
		}
		done = 1
	} 1'
}

@test "a failure that the events show is not told twice, and one that they miss is" {
	trace-cmd report "$TRACES/retry-exceeded.dat" >trace.txt
	told trace.txt
	mv said alone
	at=$(jq '[.findings[] | select(.kind == "connection_lost")][0].time_ns / 1e9 + 0.2' found)
	printf '[%.6f] %s\n' "$at" "rxe0: qp#17 make_send_cqe: non-flush error status = 12" \
		"$at" "nfs: server 192.0.2.1 not responding, still trying" >dmesg.log
	told dmesg.log trace.txt
	diff said alone
	with_markers "$at" dmesg.log <trace.txt | told -
	diff said alone

	trace-cmd report "$TRACES/healthy-v3.dat" >healthy.txt
	at=$(rdmatrace report --json healthy.txt | jq '(.start_ns + .end_ns) / 2e9')
	with_markers "$at" "$LOGS/log-rtrs.txt" <healthy.txt | means "REM_ACCESS_ERR (vol7"
	is "$(rdmatrace report --json "$LOGS/log-rpcrdma.txt" healthy.txt | jq -c '[.start_ns, .end_ns]')" \
		"$(rdmatrace report --json healthy.txt | jq -c '[.start_ns, .end_ns]')"
}

@test "a log gives the cause of a loss of which the events show only flushes" {
	grep -v RETRY_EXC_ERR "$TRACES/field/client-retry-6.1.txt" >flushes.txt
	means connection_lost <flushes.txt
	sed "s/204410.551203/$(jq '.findings[0].time_ns / 1e9 - 0.0001' found | xargs printf %.6f)/" \
		"$LOGS/log-mlx5-cqe.txt" >dmesg.log
	told flushes.txt dmesg.log
	is "$(cat said)" "connection_lost/completion_error: a memory key was refused: RDMA Write failed with REM_ACCESS_ERR (mlx5_1, QP 0x24c)"
}

@test "--redact hides a log's hosts, peers and sessions" {
	cat "$LOGS"/log-{rpcrdma,rtrs,nccl,ucx}.txt - >all.log <<-'EOF'
		Mar  4 02:30:31 node13 kernel: nfs: server filer9 not responding, still trying
	EOF
	rdmatrace report --redact all.log >said
	says REM_ACCESS_ERR
	run -1 grep -E 'node1[23]|filer9|192\.0\.2|vol7|gpu03|cn04' said
}

@test "a log is read however it was saved, and no flipped byte crashes or hangs" {
	cat "$LOGS"/log-{mlx5-cqe,rtrs,nccl,ucx}.txt >all.log
	told all.log
	mv said plain
	for filter in 'sed s/$/\r/' 'iconv -t UTF-16' xz 'sed s/^/>\x20/' 'sed G' 'head -c -1'; do
		$filter <all.log | told -
		diff said plain
	done
	for seed in $(seq 60); do
		cp all.log flipped.log
		poke flipped.log $((seed * 7919 % $(stat -c%s all.log))) "\\x$((seed % 9))b"
		timeout 60 rdmatrace report flipped.log >said
	done
}
