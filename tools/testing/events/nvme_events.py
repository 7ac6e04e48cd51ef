# SPDX-License-Identifier: GPL-2.0
"""What NVMe scenarios check a recording with."""

import json
import re
from collections import defaultdict

from records import Events, read, same

READ, WRITE, FLUSH, WRITE_ZEROES, DISCARD, KEEP_ALIVE, FABRICS = 2, 1, 0, 8, 9, 0x18, 0x7f
MS = 1_000_000
NQN = "nqn.2026-01.test.lab"

# The order of one command's events on each side, the stock ones among them.
HOST_STEPS = re.compile(r"(setup_cmd )?(map (reg )?)?send (reg_done )?(send_done )?response "
                        r"(remote_inv |local_inv )?(reg_done )?(send_done )?(local_inv_done )?"
                        r"(mr_release )?(complete_rq )?")
TARGET_STEPS = re.compile(r"recv (req_init )?(map )?(sq_wait )*(read read_done )?(execute )?"
                          r"(req_complete )?(write )?response send_done ")


def load(path="trace.txt"):
    events = read(path)
    for event in events:
        if event.name == "print":
            event.name, event.text = "tracing_mark_write", event.text.partition(": ")[2]
    return events


def phase(events, name):
    """From the mark NAME to the next mark."""
    found, inside = Events(), False
    for event in events:
        if event.name == "tracing_mark_write":
            inside = event.text == name
        elif inside:
            found.append(event)
    assert found, f"no events after the mark '{name}'"
    return found


def fio(name="load"):
    with open(f"{name}.json") as file:
        return json.load(file)["jobs"][0]


class Command(dict):
    """One attempt on one side: its events, by their names without the prefix."""

    steps = ""

    def ms(self, first, last):
        return (self[last].time_ns - self[first].time_ns) / MS


def commands(events, side):
    """The commands of I/O queues, but Connect. The side is "nvme" or "nvmet"."""
    first = ("setup_cmd",) if side == "nvme" else ("recv",)
    found, current, answered = [], {}, defaultdict(list)
    for event in events:
        step = re.fullmatch(rf"{side}_(?:rdma_)?(\w+)", event.name)
        if not step or getattr(event, "cid", -1) == -1 or not event.qid:
            continue
        key = event.get("ctrl_id", "qid", "cid")
        if step[1] in first:
            current[key] = Command()
            found.append(current[key])
        command = current.get(key)
        # The target may receive the same id again before its last response's Send completes.
        if side == "nvmet" and step[1] == "response" and command is not None:
            answered[key].append(command)
        elif side == "nvmet" and step[1] == "send_done" and answered[key]:
            command = answered[key].pop(0)
        if command is not None:
            command[step[1]] = event
            command.steps += step[1] + " "
    return [command for command in found if command[first[0]].opcode != FABRICS]


def whole_commands(events):
    """Pair each command with the target's, and check all that they must agree on."""
    cntlid = {event.ctrl_id: event.cntlid for event in events.named("nvme_rdma_ctrl_open")}
    served = defaultdict(list)
    for target in commands(events, "nvmet"):
        assert TARGET_STEPS.fullmatch(target.steps), target.steps
        assert "req_complete" in target, "it did not join the stock event"
        served[target["recv"].get("ctrl_id", "qid", "cid")].append(target)
    pairs = []
    for host in commands(events, "nvme"):
        assert HOST_STEPS.fullmatch(host.steps), host.steps
        send = host["send"]
        target = served[cntlid[send.ctrl_id], send.qid, send.cid].pop(0)
        same(send.opcode, host["setup_cmd"].opcode, "opcode")
        same(send.opcode, target["recv"].opcode, "opcode")
        fields = "nvme_status", "sq_head", "inv_rkey"
        same(host["response"].get(*fields), target["response"].get(*fields), "response")
        same(host["response"].nvme_status, host["complete_rq"].status, "status")
        same(host["send_done"].status, "SUCCESS", "the host's Send")
        same(target["send_done"].status, "SUCCESS", "the target's Send")
        for step in {"map", "read", "write"} & target.keys():
            same(target[step].get("length", "rkey"), host["map"].get("length", "rkey"), step)
        if "reg" in host:
            assert ("remote_inv" in host) != ("local_inv_done" in host), host.steps
            for step in {"reg_done", "remote_inv", "local_inv", "mr_release"} & host.keys():
                same(host[step].get("mr", "rkey"), (host["reg"].mr, host["map"].rkey), step)
            same(host["response"].inv_rkey, host["map"].rkey * ("remote_inv" in host), "inv_rkey")
            assert "mr_release" in host, host.steps
        pairs.append((host, target))
    same([left for left in served.values() if left], [], "commands that only the target saw")
    return pairs


def same_as_fio(maps, job):
    """maps is the opcode and the length of each command that succeeded."""
    for opcode, name in (READ, "read"), (WRITE, "write"):
        lengths = [length for code, length in maps if code == opcode]
        same((len(lengths), sum(lengths)), (job[name]["total_ios"], job[name]["io_bytes"]), name)


def moved(found, start):
    return [(command[start].opcode, command["map"].length) for command in found
            if "map" in command and "response" in command and not command["response"].nvme_status]


def every_queue_closes(events):
    """On each side, opens and closes take turns, and every close has a reason."""
    for side, key in ("nvme_rdma", ("ctrl_id", "qid")), ("nvmet_rdma", ("queue",)):
        live = set()
        for event in events.named(f"{side}_queue_open", f"{side}_queue_close"):
            if event.name.endswith("close"):
                assert event.reason != "UNKNOWN", event
                assert event.get(*key) in live or side == "nvmet_rdma" and not event.ctrl_id, event
                live.discard(event.get(*key))
            elif not event.replay:
                assert event.get(*key) not in live, event
                live.add(event.get(*key))
        same(live, set(), f"{side}: queues that never closed")


def reasons(events, name):
    return [event.reason for event in events.named(name)]
