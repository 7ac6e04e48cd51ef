# SPDX-License-Identifier: GPL-2.0
"""What sources other than our events say about an NFS mount."""

import json
import re
from collections import Counter

from records import same

IDENTITY = ("conn", "xprt_id", "local", "peer", "device", "port_num", "qp_num", "send_cq_id",
            "recv_cq_id")


def mountstats():
    """The counters of the transport of /run/nfs."""
    with open("mountstats") as file:
        numbers = re.search(r"/run/nfs .*?xprt:\s+rdma ([\d ]+)", file.read(), re.S)[1].split()
    names = {"sends": 5, "read_segments": 10, "write_segments": 11, "reply_segments": 12,
             "mrs_allocated": 23}
    return {name: int(numbers[index]) for name, index in names.items()}


def resources(kind):
    """The saved output of "rdma -j -d resource show KIND"."""
    with open(f"{kind}.json") as file:
        return json.load(file)


def segment(event):
    """(length, offset, handle) of a stock event."""
    return tuple(int(part, 0) for part in re.search(r"(\d+)@(\w+):(\w+)", event.text).groups())


def task(event):
    return tuple(int(part, 16) for part in re.search(r"task:(\w+)@(\w+)", event.text).groups())


def closes(events, side):
    """Each connection closes once, under the name that it opened with."""
    opens = events.named(f"{side}_session_open", replay=0)
    found = events.named(f"{side}_session_close")
    same(found.values(*IDENTITY), opens.values(*IDENTITY), f"{side} closes against opens")
    return found


def faults(events, side):
    """(reason, by, wc_status, error) of the closes, other than those of an unmount."""
    clean = "SHUTDOWN" if side == "xprtrdma" else "PEER_CLOSED"
    return [close.get("reason", "by", "wc_status", "error")
            for close in closes(events, side) if close.reason != clean]
