# SPDX-License-Identifier: GPL-2.0
"""Writes made-up NFS/RDMA events as a stock 6.12 kernel prints them. Times are in microseconds."""

import random
import struct

SERVER = "192.0.2.1"
PEER = f"peer=[{SERVER}]:20049"
OK = "status=SUCCESS (0/0x0)"


class Host:
    """One trace buffer, with a clock of its own."""

    def __init__(self, offset=0.0, drift=0.0):
        self.offset, self.drift, self.lines = offset, drift, []

    def log(self, time, task, event, text):
        own = 100 + (time * (1 + self.drift) + self.offset) / 1e6
        self.lines.append((time, f"{task:>24} [000] ..... {own:.9f}: {event}: {text}\n"))

    def write(self, out):
        out.write("# tracer: nop\n# These events are made up.\n")
        out.writelines(line for _, line in sorted(self.lines, key=lambda pair: pair[0]))


class Mount:
    """One transport. Its requests take about 60 us unless told otherwise."""

    def __init__(self, client, server, number=0, cq=None, xid=None, first_task=1):
        self.client, self.server, self.number = client, server, number
        self.address = f"192.0.2.{10 + number}"
        self.cq = 10 * number + 1 if cq is None else cq
        self.server_cq = self.cq + 4
        self.random = random.Random(number)
        self.counter = self.random.getrandbits(31) if xid is None else xid
        self.task_id, self.sends = first_task - 1, 0
        self.app, self.worker = f"app-{1000 + number}", f"kworker/0:1H-{50 + number}"

    def vary(self, time):
        return time * self.random.uniform(0.9, 1.3)

    def begin(self, time, op):
        self.counter += 1
        self.task_id = self.task_id % 0xffff + 1
        call = dict(op=op, start=time, task=f"task:{self.task_id:08x}@{self.number + 3:08x}",
                    xid=struct.unpack(">I", struct.pack("<I", self.counter))[0])
        self.client.log(time, self.app, "rpc_task_begin", f"{call['task']} status=0")
        self.client.log(time + .1, self.app, "rpc_request", f"{call['task']} nfsv3 {op} (sync)")
        self.client.log(time + .2, self.app, "xprt_reserve", f"{call['task']} xid=0x{call['xid']:08x}")
        return call

    def send(self, time, call, chunk=None, offset=None):
        self.sends += 1
        task, log = call["task"], self.client.log
        call.update(sent=time, cid=self.sends % 128, segment=None)
        if chunk:
            offset = call["xid"] << 32 | 0x1000 if offset is None else offset
            handle = (self.number << 16) + (self.sends & 0xffff)
            call["segment"] = f"4096@0x{offset:016x}:0x{handle:08x}"
            call["mr"] = f"mr.id={self.sends % 4096} nents=1 {call['segment']} (FROM_DEVICE)"
            log(time - .3, self.app, "xprtrdma_mr_map", f"{task} {call['mr']}")
            log(time - .2, self.app, f"xprtrdma_chunk_{chunk}", f"{task} {call['segment']} (last)")
        log(time - .1, self.app, "xprtrdma_marshal",
            f"{task} xid=0x{call['xid']:08x} hdr=28 xdr=100/0/0 pullup/inline")
        log(time, self.app, "xprtrdma_post_send", f"{task} cq.id={self.cq} cid={call['cid']} (2 SGEs)")

    def serve(self, time, call, execute, reply_bytes=100):
        """Returns when the reply is posted."""
        log, xid = self.server.log, f"xid=0x{call['xid']:08x}"
        nfsd, cid = f"nfsd-{2000 + 100 * self.number + self.sends % 100}", self.sends % 128 + 128 * self.number
        log(time, "kworker/1:1H-40", "svcrdma_wc_recv", f"cq.id={self.server_cq + 1} cid={cid} received=128")
        time += self.vary(4)
        log(time, nfsd, "svcrdma_decode_rqst",
            f"cq.id={self.server_cq + 1} cid={cid} {xid} vers=1 credits=128 proc=RDMA_MSG hdrlen=28")
        log(time + .1, nfsd, "svc_process", f"addr={self.address} {xid} service=nfsd vers=3 proc={call['op']}")
        time += execute
        log(time - .1, nfsd, "svcrdma_send_pullup",
            f"cq.id={self.server_cq} cid={cid} hdr=28 msg={reply_bytes} (total {reply_bytes + 28})")
        log(time, nfsd, "svcrdma_post_send", f"cq.id={self.server_cq} cid={cid} num_sge=1 inv_rkey=0x00000000")
        return time

    def answer(self, time, call, status=0, unmap=True):
        task, xid, log = call["task"], f"xid=0x{call['xid']:08x}", self.client.log
        log(time - .1, self.worker, "xprtrdma_wc_receive", f"cq.id={self.cq + 1} cid=1 {OK} received=128")
        log(time, self.worker, "xprtrdma_reply", f"{task} {xid} credits=64")
        log(time + .1, self.worker, "xprtrdma_post_recvs", f"{PEER} cq.id={self.cq + 1} 0 new recvs, 64 active")
        if call["segment"] and unmap:
            log(time + .2, self.worker, "xprtrdma_mr_unmap", call["mr"])
        end = time + 3
        log(end - .1, self.app, "rpc_task_end", f"{task} status={status} action=rpc_exit_task")
        log(end, self.app, "rpc_stats_latency",
            f"{task} {xid} nfsv3 {call['op']} backlog={int(call['sent'] - call['start'])}"
            f" rtt={int(time - call['sent'])} execute={int(end - call['start'])} xprt_id={self.number}")
        return end

    def finish(self, time, call, execute=30, wire=10, chunk=None, **answer):
        self.send(time, call, chunk)
        time = self.serve(time + self.vary(wire), call, self.vary(execute))
        return self.answer(time + self.vary(wire), call, **answer)

    def request(self, time, op="GETATTR", **how):
        """One whole request. Returns when it ends."""
        return self.finish(time + 3, self.begin(time, op), **how)

    def series(self, time, count, pause=10, **how):
        for _ in range(count):
            time = self.request(time, **how) + pause
        return time

    def reconnect(self, time, by=None):
        """A forced disconnect and the next connect. Returns when it is up."""
        log, closer = self.client.log, f"kworker/u8:1-{300 + self.number}"
        log(time, by or self.worker, "xprt_disconnect_force", f"{PEER} state=CONNECTED|BOUND")
        log(time + 10, closer, "xprt_disconnect_auto", f"{PEER} state=LOCKED|CONNECTED|CLOSE_WAIT|BOUND")
        log(time + 20, closer, "xprtrdma_disconnect", f"{PEER} rc=0 connection status=1")
        self.fail_receive(time + 30, "WR_FLUSH_ERR (5/0x0)")
        self.cq += 1000
        self.server_cq += 1000
        log(time + 40, closer, "xprtrdma_op_connect", f"{PEER} delay=0")
        log(time + 50, closer, "xprtrdma_post_recvs", f"{PEER} cq.id={self.cq + 1} 1 new recvs, 1 active")
        self.negotiate(time + 900)
        log(time + 1000, closer, "xprtrdma_connect", f"{PEER} rc=0 connection status=1")
        return time + 1010

    def negotiate(self, time):
        self.client.log(time, "kworker/0:1-11", "xprtrdma_inline_thresh",
                        f"{self.address}:{40000 + self.cq % 20000} -> {SERVER}:20049"
                        " neg send/recv=4096/4096, calc send/recv=3780/3884")

    def fail_receive(self, time, status):
        self.client.log(time, self.worker, "xprtrdma_wc_receive",
                        f"cq.id={self.cq + 1} cid=2 status={status} received=0")

    def flush_server(self, time, reply=False):
        """The server's queue pair stops, with or without the last reply on it."""
        log, worker, flushed = self.server.log, "kworker/1:1H-40", "status=WR_FLUSH_ERR (5/0x0)"
        for cid in range(200, 210):
            log(time, worker, "svcrdma_wc_recv_flush", f"cq.id={self.server_cq + 1} cid={cid} {flushed}")
        if reply:
            cid = self.sends % 128 + 128 * self.number
            log(time + 1, worker, "svcrdma_wc_send_flush", f"cq.id={self.server_cq} cid={cid} {flushed}")
