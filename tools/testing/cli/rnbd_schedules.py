#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Made-up RNBD traces from seeded random schedules, checked against what was made.

usage: rnbd_schedules.py CHECK DIRECTORY [SEEDS]
"""
import collections
import json
import random
import subprocess
import sys

OPS = {"READ": ("R", "SYNC"), "WRITE": ("WS", "WRITE|SYNC"), "FLUSH": ("FF", "FLUSH|SYNC|FUA"),
       "DISCARD": ("DS", "WRITE|FLUSH|SYNC")}
RNBD, BACKING, LOCAL = "252,64", "8,16", "254,0"
PATH = "ip:192.0.2.2@ip:192.0.2.1"
NO_SECTOR = 2**64 - 1
Event = collections.namedtuple("Event", "time side ours cpu pid text")
Request = collections.namedtuple("Request", "op start end execute")


def one_request(rng, start, buf, rkey, sectors, mirror):
    op = rng.choice(["READ"] * 4 + ["WRITE"] * 4 + ["FLUSH", "DISCARD"])
    rwbs, flags = OPS[op]
    flush = op == "FLUSH"
    sector, count = (NO_SECTOR, 0) if flush else (8 * rng.randrange(sectors), 8)
    arrive = start + rng.randint(20, 200)
    done = arrive + rng.randint(20, 900)
    end = done + rng.randint(20, 200)
    where, issued = f"{sector} + {count}", f"{0 if flush else sector} + {count}"
    content = f"op={op} sync=1 fua=0 sector={sector} bytes={count * 512}"
    ids = f"sess=0x1 path=0x2 cid=1 buf={buf}"
    way = "READ" if op in ("READ", "FLUSH") else "WRITE"
    cpu = buf % 2
    lines = [
        (start, "c", False, f"block_rq_issue: {RNBD} {rwbs} {count * 512} () {issued} [fio]"),
        (start, "c", True, f"rnbd_clt_io_submit: {ids} major=252 minor=64 {content} queued_ns=0"),
        (start, "c", True, f"rtrs_clt_post: {ids} bytes={count * 512} buf_rkey={rkey % 256}"),
        (arrive, "s", True, f"rtrs_srv_arrive: {ids} buf_rkey={rkey % 256}"),
        (arrive, "s", False, f"process_rdma: I/O req: sess: s, type: {way}, ver: 2, devid: 0, "
         f"sector: {sector}, bsize: {count * 512}, flags: {flags}, ioprio: 0"),
        (arrive, "s", True, f"rnbd_srv_io_submit: {ids} dev_id=0 major=8 minor=16 {content}"),
        (arrive, "s", False, f"block_bio_queue: {BACKING} {'FWS' if flush else rwbs} {where} [k]"),
        (done, "s", False, f"block_rq_complete: {BACKING} {'WS' if flush else rwbs} () {where} [0]"),
        (done, "s", True, f"rtrs_srv_response: {ids} error=0"),
    ]
    if op != "READ":
        lines.append((done, "s", False, f"send_io_resp_imm: sess='{PATH}' state='CONNECTED' "
                      f"dir={way} err='0' inval='0' glob-inval='1' msgid='{buf}' wrcnt='1'"))
    lines += [
        (end, "c", True, f"rnbd_clt_io_done: {ids} major=252 minor=64 {content} error=0"),
        (end, "c", False, f"block_rq_complete: {RNBD} {rwbs} () {where} [0]"),
    ]
    if mirror and op != "READ":
        lines += [
            (start + rng.randint(-5, 5), "c", False,
             f"block_rq_issue: {LOCAL} {rwbs} {count * 512} () {issued} [md]"),
            (start + rng.randint(10, 2000), "c", False,
             f"block_rq_complete: {LOCAL} {rwbs} () {where} [0]"),
        ]
    events = [Event(time, side, ours, cpu, 10 + cpu + 2 * (side == "s"), text)
              for time, side, ours, text in lines]
    return Request(op, start, end, done - arrive), events


def schedule(rng, sectors, mirror=False):
    requests, events = [], []
    for buf in range(rng.choice([1, 4, 16])):
        time = 1_000_000
        for rkey in range(30):
            request, more = one_request(rng, time + rng.randint(10, 500), buf, rkey, sectors, mirror)
            requests.append(request)
            events += more
            time = request.end
    return requests, sorted(events, key=lambda event: event.time)


def write(path, events, sides="cs", ours="", offset=0):
    with open(path, "w", encoding="ascii") as out:
        for event in events:
            if event.side == "lost":
                print(f"CPU:{event.cpu} [LOST 9 EVENTS]", file=out)
            elif event.side in sides and (not event.ours or event.side in ours):
                print(f"task-{event.pid} [{event.cpu:03}] ..... "
                      f"{(event.time + offset) / 1e6:.6f}: {event.text}", file=out)
    return path


def read(*arguments):
    result = subprocess.run(["rdmatrace", "requests", "--json", *arguments], check=True,
                            capture_output=True, text=True)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    for request in found:
        if request["latency_ns"] is not None:
            assert sum(request["stages"].values()) == request["latency_ns"], request
            assert min(request["stages"].values()) >= 0, request
    return found


def tally(found):
    return collections.Counter(each["op"] for each in found if each["outcome"] == "ok")


def assert_whole(found, requests, sides, exact=True):
    assert tally(found) == collections.Counter(each.op for each in requests), tally(found)
    assert len(found) == len(requests), len(found)
    assert {each["sides"] for each in found} == {sides}
    if sides != "server":
        assert (sum(each["latency_ns"] for each in found) ==
                1000 * sum(each.end - each.start for each in requests))
        assert {each["device"] for each in found} == {"rnbd1"}
    if sides != "client" and exact:
        assert (sum(each["stages"]["server_execute"] for each in found) ==
                1000 * sum(each.execute for each in requests))


def whole(rng, folder, ours):
    """Both sides, and each alone, with few sectors or many."""
    sectors = rng.choice([2, 100_000])
    requests, events = schedule(rng, sectors)
    # With ids on one side only, equal requests in flight together cannot all be told apart.
    assert_whole(read(write(f"{folder}/t", events, "cs", ours)), requests, "both",
                 exact=len(ours) != 1)
    assert_whole(read(write(f"{folder}/t", events, "s", ours)), requests, "server")
    assert_whole(read("--rnbd-major=252", write(f"{folder}/t", events, "c", ours)), requests,
                 "client")


def two_hosts(rng, folder, ours):
    requests, events = schedule(rng, 100_000)
    files = [write(f"{folder}/c", events, "c", ours),
             write(f"{folder}/s", events, "s", ours, rng.randint(1, 10**9))]
    rng.shuffle(files)
    found = read(*files)
    assert tally(found) == collections.Counter(each.op for each in requests), tally(found)
    assert {each["sides"] for each in found} == {"both"}
    assert all("to_server" not in each["stages"] for each in found)


def mirror(rng, folder, ours):
    """A local disk that gets the same writes at the same time never counts."""
    requests, events = schedule(rng, 100_000, mirror=True)
    found = read(write(f"{folder}/t", events, "cs", ours))
    assert tally(found) == collections.Counter(each.op for each in requests), tally(found)
    assert "rnbd0" not in {each["device"] for each in found}


def cut(rng, folder, ours):
    """What ends inside the recording counts once; what does not is pending."""
    requests, events = schedule(rng, 100_000)
    first = rng.randrange(len(events) // 3)
    events = events[first:first + len(events) // 2]
    found = read("--rnbd-major=252", write(f"{folder}/t", events, "cs", ours))
    since, until = events[0].time, events[-1].time
    assert (sum(since < each.end < until for each in requests) <= sum(tally(found).values()) <=
            sum(since <= each.end <= until for each in requests)), tally(found)
    assert len(found) <= sum(since <= each.end and each.start <= until for each in requests)


def lossy(rng, folder, ours):
    """With gaps on one CPU, counts never exceed the truth and nothing is left pending."""
    requests, events = schedule(rng, rng.choice([2, 100_000]))
    for _ in range(3):
        first, cpu = rng.randrange(len(events) * 3 // 4), rng.randrange(2)
        last = first + rng.randrange(len(events) // 10)
        events[first:last] = [each for each in events[first:last] if each.cpu != cpu] + \
            [Event(0, "lost", False, cpu, 0, "")]
    found = read(write(f"{folder}/t", events, "cs", ours))
    assert not tally(found) - collections.Counter(each.op for each in requests), tally(found)
    assert len(found) > len(requests) // 2
    assert all(each["outcome"] == "ok" for each in found)


def main():
    check = globals()[sys.argv[1]]
    for seed in range(int(sys.argv[3]) if len(sys.argv) > 3 else 8):
        for ours in ("", "cs", "c", "s"):
            print(f"seed {seed}, our events on '{ours}'", flush=True)
            check(random.Random(seed), sys.argv[2], ours)


main()
