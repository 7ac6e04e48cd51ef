# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What adapters and other peers do, and soft-RoCE and Linux do not.

# provoke NAME SIDE FAULT COMMAND...: the I/O succeeds in the end, on a live controller.
provoke() {
	mark "$1"
	inject "$2" "$3"
	"${@:4}"
	wait_for 200 nvme_is "$ctrl" live
	sleep 1
}

guest() {
	begin queue_size=16,keep_alive_tmo=120
	io_timeout 2000
	provoke host-qp host fatal recovers
	provoke target-qp target fatal read_blocks "$device" 1
	provoke host-post host refuse read_blocks "$device" 1
	provoke response-post target refuse read_blocks "$device" 1
	provoke read-post target refuse write_blocks "$device" 1 32k
	provoke bad-rkey target bad-rkey write_blocks "$device" 1 32k
	provoke short-capsule host short blkdiscard -f --zeroout --length 4k "$device"
	provoke short-response target short write_blocks "$device" 1
	provoke bad-cid target bad-cid write_blocks "$device" 1
	provoke stray-inv host stray-inv write_blocks "$device" 1
	signal_fastreg Y
	provoke bad-key host bad-key read_blocks "$device" 1
	provoke withheld host withhold read_blocks "$device" 40
	signal_fastreg N
	mark between
	nvme_disconnect "$ctrl"

	inject target small-sq
	attach
	mark small-sq
	run_fio load --rw=write --bs=32k --size=512k --iodepth=8 --verify=crc32c
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)


def recovery(name, reason):
    part = phase(events, name)
    same(part.one("nvme_rdma_recovery").reason, reason, name)
    part.one("nvme_rdma_ctrl_open")
    return part


part = recovery("host-qp", "COMPLETION")
same(part.one("nvme_rdma_qp_event").get("qid", "event"), (1, "QP_FATAL"), "QP event")
same(part.one("nvme_rdma_recovery").get("qid", "status"), (1, "WR_FLUSH_ERR"), "cause")
same(phase(events, "target-qp").one("nvmet_rdma_qp_event").get("qid", "event"), (1, "QP_FATAL"), "QP event")

part = phase(events, "host-post")
same(part.one("nvme_rdma_post_failed").get("cid", "op", "error"),
     (part.named("nvme_rdma_send", qid=1)[0].cid, "SEND", -12), "post")
same(part.named("nvme_rdma_recovery"), [], "recoveries")
part = recovery("response-post", "TIMEOUT")
same(part.one("nvmet_rdma_post_failed").get("cid", "op", "error"),
     (part.one("nvme_rdma_timeout").cid, "SEND", -12), "post")
part = phase(events, "read-post")
same(part.one("nvmet_rdma_post_failed").get("op", "error"), ("READ", -12), "post")
same([event.nvme_status & 0x7ff for event in part.named("nvme_rdma_response", qid=1)], [4, 0],
     "Data Transfer Error, and the second try")

part = phase(events, "bad-rkey")
same(part.one("nvmet_rdma_wc_error").get("op", "status"), ("READ", "REM_ACCESS_ERR"), "completion")
part.one("nvmet_rdma_read_done", status="REM_ACCESS_ERR")

part = recovery("short-capsule", "PEER_CLOSED")
same(part.one("nvmet_rdma_recv_drop").reason, "SHORT", "drop")
same(part.one("nvmet_rdma_ctrl_close").get("reason", "keep_alive_expired"), ("CTRL_FATAL", 0), "close")
recovery("short-response", "SHORT_RESPONSE")
recovery("bad-cid", "BAD_CID").one("nvme_rdma_response", cid=0xfff)
recovery("stray-inv", "BAD_RKEY").one("nvme_rdma_response", inv_rkey=0xbad)

part = recovery("bad-key", "COMPLETION")
same(part.one("nvme_rdma_wc_error").get("op", "status", "vendor_err"), ("MEMREG", "MW_BIND_ERR", 0x78),
     "completion")
part.one("nvme_rdma_reg_done", status="MW_BIND_ERR")
part = phase(events, "withheld")
skipped = len(part.named("nvme_rdma_reg_skipped"))
assert skipped > 0
same(len(part.named("nvme_rdma_reg_done")) + skipped, 39, "registrations, less the hidden one")

part = phase(events, "small-sq")
same(fio()["error"], 0, "fio's error")
waits = part.named("nvmet_rdma_sq_wait")
assert waits and all(wait.needed == 2 and wait.available < 2 for wait in waits), waits
for target in commands(part, "nvmet"):
    assert TARGET_STEPS.fullmatch(target.steps), target.steps
same_as_fio(moved(commands(part, "nvmet"), "recv"), fio())
EOT
	loses host-qp qp_error QP_FATAL
	loses response-post command_timeout 'the target had finished it'
	finds response-post.txt connection_lost '.party != "network"'
	loses bad-rkey completion_error REM_ACCESS_ERR
	loses short-response protocol_error 'too short'
	loses bad-cid protocol_error 'unknown command'
	loses stray-inv protocol_error 'wrong key'
	loses bad-key completion_error MW_BIND_ERR
	read_view requests both
	assert_eq "$(jq -s 'any(.stages.server_queue)' both.requests.json)" true "a wait for the send queue"
}
