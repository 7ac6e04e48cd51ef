# SPDX-License-Identifier: GPL-2.0
"""Makes up an NFS/RDMA server's events, with the names, fields and wording of older kernels.

Each event is its printed form. A field is "{name}", or "{name:format}"; "{!name}" is in the
record but not printed, and "{=name}" is printed but not in the record. Times are microseconds.
"""

import argparse
import itertools
import pathlib
import re
import struct
import sys

sys.path.append(str(pathlib.Path(__file__).parent.parent / "input"))
import tracedat  # pylint: disable=wrong-import-position

CID = "cq.id={cq_id} cid={completion_id}"
OLD_CID = "cq_id={cq_id} cid={completion_id}"
CQE = "cqe={cqe:016x}"
STATUS = "status={=status_name} ({status}/0x{vendor_err:x})"
SEGMENT = "{length}@0x{offset:016x}:0x{handle:08x}"
XID = "xid=0x{xid:08x}"
SEND = " num_sge={num_sge} inv_rkey=0x{inv_rkey:08x}"
HEADER = XID + " vers={vers} credits={credits} proc=RDMA_MSG hdrlen={hdrlen}"
QUEUE = "addr={addr} sc_sq_avail={avail}/{depth} status={status}"

KERNELS = {"5.4": {
    "svcrdma_xprt_accept": "xprt={xprt:016x} addr={addr}",
    "svcrdma_wc_receive": f"{CQE} byte_len={{byte_len}} {STATUS}",
    "svcrdma_decode_rqst": HEADER,
    "svcrdma_encode_rseg": SEGMENT,
    "svcrdma_encode_read": "length={length} position={position}",
    "svcrdma_wc_read": f"{CQE} {STATUS}",
    "svc_process": f"addr={{addr}} {XID} service={{service}} vers={{vers}} proc={{proc}}",
    "svcrdma_encode_wseg": SEGMENT,
    "svc_stats_latency": f"addr={{addr}} {XID} execute-us={{execute}}",
    "svcrdma_post_send": CQE + SEND,
    "svc_send": f"addr={{addr}} {XID} status={{status}} flags=RQ_SECURE",
    "svcrdma_wc_write": f"{CQE} {STATUS}",
    "svcrdma_wc_send": f"{CQE} {STATUS}",
    "svcrdma_sq_post_err": QUEUE,
    "svcrdma_xprt_free": "xprt={xprt:016x} addr={addr}",
}}
KERNELS["5.10"] = {
    "cq_alloc": "cq.id={cq_id} nr_cqe=128 comp_vector=0 poll_ctx=WORKQUEUE",
    "svc_xprt_accept": "addr={addr} protocol={protocol} service={service}",
    "svcrdma_wc_receive": f"{CID} {STATUS}",
    "svcrdma_decode_rqst": f"{CID} {HEADER}",
    "svcrdma_send_rseg": SEGMENT,
    "svcrdma_post_chunk": CID + " sqecount=1",
    "svcrdma_wc_read": f"{CID} {STATUS}",
    "svcrdma_post_send": OLD_CID + SEND,
    "svcrdma_wc_write": f"{CID} {STATUS}",
    "svcrdma_wc_send": f"{CID} {STATUS}",
    "svc_xprt_detach": "addr={addr} flags=XPT_BUSY|XPT_CLOSE|XPT_TEMP|XPT_DEAD",
    "nfsd_set_fh_dentry_badhandle": XID + " fh_hash=0x00c0ffee status={status}",
    "nfsd_cb_state": "addr={addr}:0 client 5f000001:00000002 state={=state_name}{!state}",
} | {name: KERNELS["5.4"][name] for name in (
    "svc_process", "svcrdma_encode_wseg", "svc_stats_latency", "svc_send", "svcrdma_sq_post_err")}
# VAST's driver has these too.
KERNELS["5.15"] = KERNELS["5.10"] | {
    "svcrdma_wc_receive": f"{CID} {STATUS} received={{byte_len}}",
    "svcrdma_decode_rseg": f"{OLD_CID} segno=0 position={{position}} {SEGMENT}",
    "svcrdma_send_rseg": None,
    "svcrdma_post_chunk": None,
    "svcrdma_post_read_chunk": CID + " sqecount=1",
    "svcrdma_encode_wseg": f"{OLD_CID} segno=0 {SEGMENT}",
    "svc_process":
        f"addr={{addr}} {XID} service={{service}} vers={{vers}} proc={{procedure}}{{!proc}}",
    "svc_stats_latency": f"addr={{addr}} {XID} proc={{procedure}} execute-us={{execute}}",
}
KERNELS["rhel8"] = KERNELS["5.15"] | {
    "svcrdma_wc_receive": None,
    "svcrdma_wc_recv": CID + " received={byte_len}",
    "svcrdma_wc_read": CID + " totalbytes={length} latency-us=20",
    "svcrdma_wc_write": CID,
    "svcrdma_wc_send": CID,
} | {f"svcrdma_wc_{kind}_{how}": f"{CID} {STATUS}"
     for kind in ("recv", "read", "write", "send") for how in ("err", "flush")}

STATUSES = {0: "SUCCESS", 5: "WR_FLUSH_ERR", 10: "REM_ACCESS_ERR", 12: "RETRY_EXC_ERR"}
PROCEDURES = {"GETATTR": 1, "READ": 6, "WRITE": 7}
DEFAULTS = {"status": 0, "vendor_err": 0, "num_sge": 1, "inv_rkey": 0, "vers": 3, "credits": 128,
            "hdrlen": 28, "byte_len": 152, "position": 112, "length": 4096, "offset": 0x1000,
            "handle": 0x100, "service": "nfsd", "protocol": "rdma", "execute": 30}
STRINGS = {"addr", "service", "protocol", "procedure"}
WIDE = {"cqe", "xprt", "offset"}
WORKER = "kworker/1:1H-40"


def fields_of(form):
    return re.findall(r"{!?(\w+)", form)


def field_format(name, offset):
    kind, size = (("__data_loc char[]", 4) if name in STRINGS else
                  ("u64", 8) if name in WIDE else ("int" if name == "status" else "u32", 4))
    return f"\tfield:{kind} {name};\toffset:{offset};\tsize:{size};\tsigned:{int(kind == 'int')};\n"


def event_format(name, number, form):
    text = f"name: {name}\nID: {number}\nformat:\n"
    text += "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    text += "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    offset = 8
    for field in fields_of(form):
        text += field_format(field, offset)
        offset += 8 if field in WIDE else 4
    return (text + '\nprint fmt: "made up"\n').encode()


def record(number, pid, form, values):
    names = fields_of(form)
    fixed, strings = struct.pack("<HHi", number, 0, pid), b""
    end = 8 + sum(8 if name in WIDE else 4 for name in names)
    for name in names:
        if name in STRINGS:
            data = values[name].encode() + b"\0"
            fixed += struct.pack("<HH", end + len(strings), len(data))
            strings += data
        else:
            fixed += struct.pack("<Q", values[name]) if name in WIDE else \
                struct.pack("<I", values[name] & 0xffffffff)
    return fixed + strings + bytes(-len(strings) % 4)


class Server:
    def __init__(self, kernel):
        self.kernel, self.events = kernel, []
        self.forms = {name: form for name, form in KERNELS[kernel].items() if form}
        self.threads = itertools.cycle(f"nfsd-{pid}" for pid in range(900, 932))

    def log(self, time, task, name, **values):
        """An event that this kernel lacks is left out."""
        if name in self.forms:
            self.events.append((int((100e6 + time) * 1000), task, name, DEFAULTS | values))

    def write_text(self, out):
        forms = {name: re.sub(r"{!\w+}", "", form).replace("{=", "{")
                 for name, form in self.forms.items()}
        out.write("# tracer: nop\n# These events are made up.\n")
        for time, task, name, values in sorted(self.events, key=lambda event: event[0]):
            out.write(f"{task:>20} [000] .... {time / 1e9:.6f}: {name}: "
                      f"{forms[name].format_map(values)}\n")

    def write_dat(self, out):
        trace = tracedat.Trace(systems={b"ftrace": []}, cpus=[[]])
        numbers = {name: number for number, name in enumerate(self.forms, 100)}
        for name, form in self.forms.items():
            system = {"svcrdma": b"rpcrdma", "svc": b"sunrpc", "nfsd": b"nfsd", "cq": b"rdma_core"}
            trace.systems.setdefault(system[name.split("_")[0]], []).append(
                event_format(name, numbers[name], form))
        tasks = {task: task.rsplit("-", 1) for _, task, _, _ in self.events}
        trace.processes = "".join(f"{pid} {name}\n" for name, pid in tasks.values()).encode()
        for time, task, name, values in sorted(self.events, key=lambda event: event[0]):
            trace.cpus[0].append(
                (time, record(numbers[name], int(tasks[task][1]), self.forms[name], values)))
        tracedat.Writer(trace, argparse.Namespace(
            big_endian=False, long=8, page_size=4096, repeat=1, version=6, zlib=False, date=None,
            offset=None, tsc=None, clock="local"), out).write()


class Connection:
    """A call takes 50 us: 10 for a thread and 40 in it. A WRITE's Read and second wait add 25."""

    def __init__(self, server, number, cq=None, host=None):
        self.server, self.number, self.calls = server, number, 0
        self.cq = 2 * number + 1 if cq is None else cq
        self.addr = host or f"192.0.2.{10 + number}"
        if server.kernel == "5.4":
            self.addr += f":{40000 + number}"
        self.counter = 0x1357_9bd0 * (number + 1)

    def log(self, time, task, name, cq=0, cid=0, **values):
        self.server.log(time, task, name, addr=self.addr, xprt=0xa000 + self.number,
                        cq_id=self.cq + cq, completion_id=cid,
                        cqe=0xffff888000000000 + (self.number << 20) + cid * 64, **values)

    def complete(self, time, kind, cid, status=0):
        name = f"svcrdma_wc_{kind}"
        if self.server.kernel == "rhel8":
            name = name.replace("receive", "recv") + {0: "", 5: "_flush"}.get(status, "_err")
        self.log(time, WORKER, name, cq=int(kind == "receive"), cid=cid, status=status,
                 status_name=STATUSES[status])

    def accept(self, time):
        self.log(time, "nfsd-899", "cq_alloc")
        self.log(time + 1, "nfsd-899", "cq_alloc", cq=1)
        self.log(time + 2, "nfsd-899", "svc_xprt_accept")
        self.log(time + 2, "nfsd-899", "svcrdma_xprt_accept")

    def close(self, time, task="nfsd-899"):
        for cid in range(120, 124):
            self.complete(time, "receive", cid, 5)
        self.log(time + 10, task, "svc_xprt_detach")
        self.log(time + 10, task, "svcrdma_xprt_free")

    def call(self, time, op="GETATTR", wait=10, read=0, write=0, stale=False):
        """@read and @write are the statuses of its RDMA Read and Write."""
        self.calls += 1
        cid, thread = self.calls % 100, next(self.server.threads)
        call = {"xid": struct.unpack(">I", struct.pack("<I", self.counter + self.calls))[0],
                "proc": PROCEDURES[op], "procedure": op, "handle": self.counter + self.calls}
        self.complete(time, "receive", cid)
        time += wait
        if op == "WRITE":
            self.log(time, thread, "svcrdma_decode_rseg", 1, cid, **call)
        self.log(time, thread, "svcrdma_decode_rqst", 1, cid, **call)
        if op == "WRITE":
            for name in ("encode_rseg", "send_rseg", "encode_read", "post_chunk", "post_read_chunk"):
                self.log(time + 1, thread, f"svcrdma_{name}", 0, 200 + cid, **call)
            self.complete(time + 20, "read", 200 + cid, read)
            if read:
                return
            time += 25
            if self.server.kernel in ("5.4", "5.10"):
                thread = next(self.server.threads)
        self.log(time, thread, "svc_process", **call)
        if stale:
            self.log(time + 5, thread, "nfsd_set_fh_dentry_badhandle", status=-116, **call)
        self.log(time + 30, thread, "svc_stats_latency", **call)
        if op == "READ":
            self.log(time + 35, thread, "svcrdma_post_chunk", 0, 200 + cid)
            self.log(time + 36, thread, "svcrdma_encode_wseg", 0, 400 + cid)
            self.complete(time + 50, "write", 200 + cid, write)
        self.log(time + 40, thread, "svcrdma_post_send", 0, 400 + cid,
                 inv_rkey=call["handle"] * (op != "GETATTR"))
        self.log(time + 41, thread, "svc_send", **call)
        self.complete(time + 55, "send", 400 + cid, 5 if write else 0)
