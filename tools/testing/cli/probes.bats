#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The user-space probes, on stand-ins for providers that the lab lacks.

set -o pipefail

setup() {
	TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
	# shellcheck source=tools/testing/lib/assert.sh
	. "$TOP/tools/testing/lib/assert.sh"
	# shellcheck source=tools/testing/probes/lib.sh
	. "$TOP/tools/testing/probes/lib.sh"
	cd "$BATS_TEST_TMPDIR" || return
}

record() {
	"$TOP/build/bin/rdmatrace" record --fabric -o trace -- "$@" >output
	decode trace
}

@test "only the interposed symbols are exported, each with its library's version" {
	symbols() {
		nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort
	}
	for library in ibverbs efa mlx5; do
		symbols "$(gcc -print-file-name=lib$library.so)"
	done | sort >theirs
	# Newer than the libraries of Debian 12, and of Debian 11.
	printf '%s\n' ibv_reg_mr_ex@@IBVERBS_1.15 >newer
	! pkg-config --max-version=1.11.99 libibverbs ||
		printf '%s\n' ibv_reg_dmabuf_mr@@IBVERBS_1.12 efadv_create_cq@@EFA_1.2 >>newer
	symbols "$PROBES" | comm -23 - theirs | grep -vxFf newer >others
	assert_eq "$(xargs <others)" "dlvsym fi_prov_ini@@RDMATRACE"
	readelf -d "$PROBES" | grep NEEDED >needed
	refute_grep 'lttng|verbs|fabric' needed
}

@test "events, fields and types are those of the checked-in list, in LTTng, USDT and the manual" {
	record "$PROGRAMS/mock_cases" plain
	babeltrace2 -o ctf-metadata trace/ust/uid/*/* | awk -f "$TOP/tools/testing/probes/list-events.awk" |
		sort >lttng
	grep -v '^#' "$TOP/tools/testing/probes/events.list" | diff - lttng

	grep ^rdmatrace lttng | sed -E 's/ ([a-z_]+):[^ ]+/ \1/g' | sort >names
	# shellcheck disable=SC2016
	sed -nE 's/^``(rdmatrace_.*)``:/\1/p' "$TOP/Documentation/events/user-space.rst" | tr -d , |
		sort | diff names -

	readelf -n "$PROBES" | awk '$1 == "Provider:" { provider = $2 } $1 == "Name:" { name = $2 }
		$1 == "Arguments:" { print provider ":" name, NF - 1 }' | sort -u >usdt
	awk '{ print $1, NF - 1 }' names | sort | diff - usdt
}

@test "LTTng and its threads come only with the first device, and can be left out" {
	run env LD_PRELOAD="$PROBES" "$PROGRAMS/mock_cases" threads
	[[ $output == '1 '[23] ]]
	run env LD_PRELOAD="$PROBES" RDMATRACE_LTTNG=0 "$PROGRAMS/mock_cases" threads
	assert_eq "$output" '1 1'
}

@test "the probes work without the LTTng back end" {
	cp "$PROBES" .
	run env LD_PRELOAD="$PWD/${PROBES##*/}" "$PROGRAMS/mock_cases" threads
	assert_eq "$status $output" '0 1 1'
	make -n -C "$TOP" LTTNG=n BUILD="$PWD/build" probes >commands
	assert_grep librdmatrace-probes.so commands
	refute_grep lttng commands
}

@test "results, bad_wr and errno are unchanged; refusals and empty polls are recorded" {
	"$PROGRAMS/mock_cases" results
	LD_PRELOAD=$PROBES "$PROGRAMS/mock_cases" results
	record "$PROGRAMS/mock_cases" results
	expect 22 post_send device=mock0
	expect 3 post_recv
	expect 1 post_failed queue=RECV wr_id=0xBAD unposted=2 error=12
	expect 1 post_failed queue=SEND wr_id=0xBAD unposted=1 error=5
	expect 2 poll_cq
	expect 1 poll_cq wr_id=0x2 empty_polls=1000 batch_full=1
	expect 1 poll_cq wr_id=0x1 empty_polls=0 batch_full=0
}

@test "tracing survives a provider that rewrites wr_complete, as mlx5 does" {
	record "$PROGRAMS/mock_cases" rewrite
	expect 1000 post_send wr_id=0x1 opcode=SEND length=64
	expect 1 post_failed wr_id=0x2 unposted=3 error=22
	expect 0 post_send wr_id=0x3
	expect 1000 post_send wr_id=0x4
}

@test "each ibv_wr_*() builder gives its opcode, length and target" {
	record "$PROGRAMS/mock_cases" builders
	expect 8 post_send
	expect 1 post_send opcode=SEND_WITH_IMM length=10 flags=0x8 remote_qp_num=77 sl=-1
	expect 1 post_send opcode=SEND_WITH_INV length=11 flags=0x8 num_sge=2 remote_qp_num=0
	expect 1 post_send opcode=TSO length=12
	expect 1 post_send opcode=RDMA_WRITE_WITH_IMM length=13 rkey=0x21 remote_addr=0x31
	expect 1 post_send opcode=ATOMIC_CMP_AND_SWP length=8 rkey=0x22 remote_addr=0x32
	expect 1 post_send opcode=ATOMIC_WRITE length=8 rkey=0x23 remote_addr=0x33
	expect 1 post_send opcode=LOCAL_INV length=0
	expect 1 post_send opcode=BIND_MW length=0
}

@test "a context and a QP from a provider's own calls are traced" {
	record "$PROGRAMS/mock_cases" direct-verbs
	expect 0 qp_create
	expect 1 qp_live max_send_wr=64 max_recv_wr=32 send_cq=1
	expect 10 post_send
}

@test "verbs that are found with dlvsym() are traced, and every other lookup is unchanged" {
	"$PROGRAMS/mock_cases" looked-up
	record "$PROGRAMS/mock_cases" looked-up
	expect 1 cq_create entries=16
	expect 10 post_send
}

@test "a CQ from a provider's own call is followed, and raw queues are a blind spot" {
	record "$PROGRAMS/mock_cases" provider-cq
	expect 10 poll_cq status=SUCCESS
	expect_completed verbs SEND 10
	assert_eq "$(reported .verdict)" '"OK"'
	rm -r trace
	record "$PROGRAMS/mock_cases" raw-queues
	assert_eq "$(reported '[.verdict, .findings[].cause]')" '["UNSURE","bypassed"]'
	assert_grep UCX_TLS=rc_verbs report.json
}

@test "threads create, use and destroy 12,500 QPs" {
	record "$PROGRAMS/mock_cases" churn
	expect 12500 qp_create
	expect 12500 qp_destroy
	expect 0 qp_live
	values wr_id post_send | xargs printf '%d\n' >ids
	values qp_num post_send | cmp - ids
	assert_eq "$(sort -u ids | wc -l)" 12500
}

@test "a forked child's events carry its own pid, with or without LTTng's fork wrapper" {
	for preload in '' liblttng-ust-fork.so.1; do
		rm -rf trace
		# shellcheck disable=SC2016
		record sh -c 'LD_PRELOAD="$LD_PRELOAD $1" exec "$2" forks' - "$preload" "$PROGRAMS/mock_cases"
		assert_eq "$(sort -u output | wc -l)" 4
		while read -r pid; do
			expect 100 post_send "pid=$pid"
			expect 1 process_exit "pid=$pid"
		done <output
		expect 3 process_live name=mock_cases
	done
}

@test "a plug-in that alone links to libibverbs is traced, also when loaded again" {
	record "$PROGRAMS/load_plugin" "$PROGRAMS/mock_cases.so" plain
	expect 20 post_send
}

@test "a session that starts late gets the live objects of a process that makes no calls" {
	cat >job <<-'END'
		"$1" hung &
		until [ -e ready ]; do kill -0 $! && sleep 0.05; done
		trap 'touch go; wait' EXIT
		"${@:2}" bash -e second-session
	END
	cat >second-session <<-'END'
		[ "$(id -u)" != 0 ] || mount --bind "$LTTNG_HOME/.lttng" /var/run/lttng
		lttng --no-sessiond create late --output "$PWD/late"
		lttng add-context -u -t vpid
		lttng enable-event -u 'rdmatrace_*'
		lttng start
		lttng stop
		lttng destroy
	END
	# For root, lttng(1) looks for the daemon in the system's folder alone. The program must not see
	# that mount: it tries the folder every 5 s, and would join the same daemon a second time.
	[ "$(id -u)" != 0 ] || private=(unshare --mount)
	"${private[@]}" true || skip "root needs a mount namespace to reach the daemon"
	record bash -e job "$PROGRAMS/mock_cases" "${private[@]}"
	decode late
	expect 1 process_live name=mock_cases
	expect 1 cq_live entries=16
	expect 2 qp_live device=mock0 max_send_wr=64
	expect 2 qp_state old_state=RESET new_state=RESET
	expect 1 ep_live type=RDM
}

@test "runs of EAGAIN are collapsed for each peer, and a read-only table is reported" {
	record "$PROGRAMS/mock_cases" fabric-retries
	expect 50 op peer=1
	expect 2 op peer=99
	expect 1 op_failed peer=99 error=11
	expect 1 eagain peer=99 count=5000 state=ACCEPTED
	expect 1 eagain peer=2 count=7 state=CLOSED
	assert_le "$(matching eagain | wc -l)" 100
	assert_grep 'unhooked call=rma_inject reason=read-only table' events
}
