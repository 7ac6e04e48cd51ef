#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Whose a request is, from the recorder's notes. vm/live/70-who.sh has them from a real kernel.

bats_require_minimum_version 1.5.0

setup() {
	TOP=$BATS_TEST_DIRNAME/../../..
	PATH=$TOP/build/bin:$PATH
	cd "$BATS_TEST_TMPDIR" || return
	NOW=0 TASKS=0
	fact format=1
}

# event THREAD TEXT: add a line to the made-up trace, a microsecond after the last.
event() {
	printf '%s [000] ..... 5.%06d: %s\n' "$1" $((NOW += 1)) "$2" >>trace.txt
}

fact() {
	event rdmatrace-7 "tracing_mark_write: rdmatrace: $1"
}

# call THREAD [RPC_CLIENT [DEVICE]]: one READ from 192.0.2.1, of inode 9 if it has a device.
call() {
	local task xid

	printf -v task 'task:%08x@%08x' $((TASKS += 1)) "${2:-3}"
	printf -v xid 'xid=0x%08x' $((0x10a250 + TASKS))
	[ -z "${3:-}" ] || event "$1" "nfs_initiate_read: fileid=$3:9 fhandle=0x1 offset=0 count=4096"
	event "$1" "rpc_task_begin: $task flags=DYNAMIC runstate=0x4 status=0 action=0x0"
	event "$1" "rpc_request: $task nfsv3 READ (sync)"
	event "$1" "xprt_reserve: $task $xid"
	event "$1" "xprtrdma_post_send: $task cq.id=1 cid=0 (2 SGEs) "
	event kworker/1:1H-68 "xprtrdma_wc_receive: cq.id=2 cid=100 status=SUCCESS (0/0x0) received=128"
	event kworker/1:1H-68 "xprtrdma_reply: $task $xid credits=64"
	event kworker/1:1H-68 "xprtrdma_post_recvs: peer=[192.0.2.1]:20049 cq.id=2 0 new recvs, 70 active"
	event "$1" "rpc_task_end: $task flags=DYNAMIC|SENT runstate=RUNNING|0x4 status=0 action=rpc_exit_task"
	event "$1" "rpc_stats_latency: $task $xid nfsv3 READ backlog=1 rtt=3 execute=7"
}

# values FILE KEY...: one line for each READ.
values() {
	rdmatrace requests --json --op READ "$1" | /usr/bin/python3 -c '
import json, sys
for line in sys.stdin:
    print(*(json.loads(line)[key] for key in sys.argv[1:]), sep="|")' "${@:2}"
}

@test "a thread's request belongs to its process, and one with no note to the thread" {
	fact 'thread=701 5000000000 700 domain\040user slurm:42 my\040app'
	call worker-701
	call kworker/u8:1-55
	run -0 values trace.txt process pid tid user job
	[ "$output" = $'my app|700|701|domain user|slurm:42\nkworker/u8:1|55|None|None|None' ]
}

@test "a parent's note counts for a fork at the same instant, and not for an earlier one" {
	fact 'thread=700 5000000000 700 alice slurm:41 bash'
	event bash-700 'task_newtask: pid=701 comm=bash clone_flags=1200000 oom_score_adj=0'
	event bash-700 'task_newtask: pid=702 comm=bash clone_flags=1200000 oom_score_adj=0'
	NOW=$((NOW - 1))
	fact 'thread=700 5000100000 700 alice slurm:42 bash'
	call bash-701
	call bash-702
	run -0 values trace.txt pid job
	[ "$output" = $'701|slurm:41\n702|slurm:42' ]
}

@test "a brief process takes after its parent, but for root's user" {
	fact 'thread=700 5000000000 700 alice slurm:42 bash'
	fact 'thread=800 5000000000 800 root - sshd'
	event bash-700 'task_newtask: pid=701 comm=bash clone_flags=1200000 oom_score_adj=0'
	event '<...>-701' 'task_rename: pid=701 oldcomm=bash newcomm=dd oom_score_adj=0'
	event '<...>-701' 'task_newtask: pid=702 comm=dd clone_flags=3d0f00 oom_score_adj=0'
	event '<...>-702' 'task_rename: oldcomm=dd newcomm=helper oom_score_adj=0'
	event sshd-800 'task_newtask: pid=801 comm=sshd clone_flags=1200000 oom_score_adj=0'
	call '<...>-702'
	call '<...>-801'
	run -0 values trace.txt process pid user job
	[ "$output" = $'dd|701|alice|slurm:42\nsshd|801|None|None' ]
}

@test "a note outlasts its own thread's birth, and not that of a later one with its number" {
	fact 'thread=700 5000000000 700 alice - bash'
	fact 'thread=701 5050000000 701 bob - fio'
	fact 'thread=702 4000000000 702 carol - long-gone'
	event bash-700 'task_newtask: pid=701 comm=bash clone_flags=1200000 oom_score_adj=0'
	event other-900 'task_newtask: pid=702 comm=other clone_flags=1200000 oom_score_adj=0'
	call fio-701
	call other-702
	run -0 values trace.txt process user
	[ "$output" = $'fio|bob\nother|None' ]
}

@test "a text's TGID column names the process" {
	call 'fio-700 (    700)'
	call 'helper-701 (    700)'
	run -0 values trace.txt process pid tid
	[ "$output" = $'fio|700|700\nfio|700|701' ]
}

@test "a mount is found by its RPC client" {
	fact 'mount=0:53 3 rdma 192.0.2.1 20049 /export/a /mnt/with\040space'
	fact 'mount=0:54 2,4 rdma 192.0.2.1 20049 /export/b /mnt/b'
	call fio-700 4
	call fio-700 3
	call fio-700 5
	run -0 values trace.txt mount export
	[ "$output" = $'/mnt/b|/export/b\n/mnt/with space|/export/a\nNone|None' ]
}

@test "a mount that takes another's device ends that one" {
	fact 'mount=0:53 3 rdma 192.0.2.1 20049 /export/a /mnt/a'
	fact 'mount=0:53 4 rdma 192.0.2.1 20049 /export/b /mnt/b'
	call fio-700 4
	call fio-700 3
	run -0 values trace.txt mount
	[ "$output" = $'/mnt/b\nNone' ]
}

@test "where the kernel hides the RPC client, by its server if that has no other" {
	fact 'mount=0:53 - rdma 192.0.2.1 20049 /export/a /mnt/a'
	fact 'mount=0:54 - tcp 192.0.2.1 - /export/b /mnt/b'
	fact 'mount=0:55 - rdma 192.0.2.9 20049 /export/c /mnt/c'
	call fio-700
	run -0 values trace.txt mount
	[ "$output" = /mnt/a ]
}

@test "or else by a read that names its device, which also finds its file" {
	fact 'mount=0:53 - rdma 192.0.2.1 20049 /export/a /mnt/a'
	fact 'mount=0:54 - rdma 192.0.2.1 20049 /export/b /mnt/b'
	fact 'file=0:54 9 /mnt/b/model.bin'
	call fio-700 4 00:36
	call fio-700 4
	call fio-700 3
	run -0 values trace.txt mount file
	[ "$output" = $'/mnt/b|/mnt/b/model.bin\n/mnt/b|None\nNone|None' ]
}

@test "--redact hides every name" {
	fact 'thread=700 5000000000 700 secret1 slurm:secret2 secret3'
	fact 'mount=0:53 3 rdma 192.0.2.1 20049 /secret4 /secret5'
	fact 'file=0:53 9 /secret5/secret6'
	call fio-700 3 00:35
	rdmatrace requests --json trace.txt >plain
	[ "$(grep -o 'secret[1-6]' plain | sort -u | wc -l)" = 6 ]
	run -0 rdmatrace requests --json --redact trace.txt
	[[ $output != *secret* ]]
}

@test "notes that are cut short or out of range are skipped" {
	local note

	for note in thread= thread=700 'thread=700 1 0 a b c' 'thread=99999999999 1 1 a b c' \
		'thread=700 x 700' mount= 'mount=0:53 3' export= file= 'file=0:53 9' 'file=0:53 x \0'; do
		fact "$note"
	done
	call fio-700 3 00:35
	run -0 values trace.txt process pid user mount file
	[ "$output" = 'fio|700|None|None|None' ]
}

# A recording of vm/live/70-who.sh, which says who ran what.
@test "a recording with owners is read, as a file and as text" {
	local file

	trace-cmd report "$TOP/tools/testing/traces/recorded-owners.dat" >report.txt
	for file in "$TOP/tools/testing/traces/recorded-owners.dat" report.txt; do
		values "$file" process pid user job mount export >reads
		[ "$(uniq -c reads | xargs)" = '30 python3|501|nobody|slurm:4711|/run/nfs|/run/export' ]
	done
}
