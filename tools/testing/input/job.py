#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Simulates a job, and writes a CTF trace for each rank in FOLDER/rankN.

Each rank runs a small program of computing, sending and receiving. Times are in
microseconds. Every host uses the same pids and QP numbers, as containers do.
Prints "waited RANK MICROSECONDS" for each rank, which is the simulation's own truth.
"""

import argparse
import random
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from ctf import write_trace

Step = tuple[str, int]
FABRIC, VERBS, PROBE = "rdmatrace_fabric", "rdmatrace_verbs", "rdmatrace_probe"
START, STOCK, TAG, BYTES = 10_000_000, 4, 7, 4096
FI_SENT, FI_RECEIVED = 0x808, 0x408


def program(rank: int, options: argparse.Namespace) -> Iterator[Step]:
    count = options.ranks
    before, after = (rank - 1) % count, (rank + 1) % count
    for step in range(options.steps):
        work = int(options.work * random.uniform(0.95, 1.05))
        work += options.delay if rank in options.late and step >= options.first_late else 0
        if step == options.steps // 2:
            work += options.idle + (options.pause if rank == options.paused else 0)
            if options.deadlock and rank < 2:
                yield from (("post", 1 - rank), ("wait", 1 - rank))
        if options.shape == "ahead":
            yield "post", before
        if step == options.steps // 2 and rank in options.hung:
            yield "work", options.stop + 1
        if options.shape == "master" and not rank:
            for worker in range(1, count):
                yield from (("post", worker), ("wait", worker))
            yield from (("send", worker) for worker in range(1, count))
            continue
        yield "work", work
        if options.shape == "master":
            yield from (("send", 0), ("post", 0), ("wait", 0))
        elif options.shape == "tree":
            for peer in (rank ^ 1 << bit for bit in range(count.bit_length() - 1)):
                yield from (("post", peer), ("send", peer), ("wait", peer))
        elif options.shape == "ahead":
            yield from (("send", after), ("wait", before))
        else:
            yield from (("post", before), ("send", after), ("wait", before))


class Rank:
    def __init__(self, number: int, options: argparse.Namespace) -> None:
        self.number, self.options = number, options
        self.host, self.pid = number // options.per_host, 100 + number % options.per_host
        self.steps = deque(program(number, options))
        self.now, self.waited, self.serial = START, 0, 0
        self.lines: list[tuple[int, str]] = []
        self.inbox: dict[int, deque[int]] = defaultdict(deque)
        self.peers = sorted({peer for what, peer in self.steps if what != "work"})

    def log(self, text: str) -> None:
        self.now += 1
        self.lines.append((self.now, f"{self.pid} {text}"))

    def index_of(self, peer: int) -> int:
        """Only a trace with no addresses needs its peers in the order of their ranks."""
        return self.options.ranks - 1 - peer if self.options.shuffled else peer

    def qp_of(self, peer: int) -> int:
        return 1000 * (self.number % self.options.per_host + 1) + peer

    def open(self, ranks: list["Rank"]) -> None:
        self.log(f"{PROBE}:process_start name=solver")
        if not self.options.released:
            self.log(f"{PROBE}:rank rank={self.number} job=77 launcher=RANK")
        if self.options.verbs:
            self.connect(ranks)
        else:
            self.log(f"{FABRIC}:ep_open ep=1 provider=tcp domain=eth0 type=3 tx_size=64")
            self.log(f"{FABRIC}:ep_bind ep=1 tx_cq=1 rx_cq=1")
        if not self.options.verbs and not self.options.released:
            self.log(f"{FABRIC}:av_bind ep=1 av=1")
            self.log(f"{FABRIC}:ep_address ep=1 address=ab{self.number:04x}")
            for peer in range(len(ranks)):
                self.log(f"{FABRIC}:av_insert av=1 peer={self.index_of(peer)} address=ab{peer:04x}")
        self.now = START + 10_000

    def connect(self, ranks: list["Rank"]) -> None:
        if self.options.lids:
            self.log(f"{VERBS}:port_lid device=mlx5_0 port=1 lid={self.host + 1}")
        for peer in (ranks[number] for number in self.peers):
            own = f"device=mlx5_0 qp_num={self.qp_of(peer.number)}"
            path = (f"remote_lid={peer.host + 1}" if self.options.lids else
                    f"local_gid=192.0.2.{self.host + 1} remote_gid=192.0.2.{peer.host + 1}")
            self.log(f"{VERBS}:qp_create {own} type=2 send_cq=1 recv_cq=1 max_send_wr=64 max_recv_wr=64")
            self.log(f"{VERBS}:qp_state {own} old_state=1 new_state=2 port=1 {path} "
                     f"remote_qp_num={peer.qp_of(self.number)}")
            for _ in range(STOCK):
                self.stock(peer.number)

    def stock(self, peer: int) -> None:
        self.log(f"{VERBS}:post_recv device=mlx5_0 queue_num={self.qp_of(peer)} length={BYTES}")

    def post(self, peer: int) -> None:
        if not self.options.verbs:
            self.operation(3, -1 if self.options.any_source else self.index_of(peer), 0x100)

    def operation(self, kind: int, peer: int, context: int) -> None:
        self.serial += 1
        self.log(f"{FABRIC}:op ep=1 op_id={self.serial} op={kind} context={context} "
                 f"length={BYTES} peer={peer} tag={TAG} completes=1")

    def send(self, peer: "Rank") -> None:
        if self.options.verbs:
            queue = f"device=mlx5_0 qp_num={self.qp_of(peer.number)}"
            self.log(f"{VERBS}:post_send {queue} opcode=2 flags=2 length={BYTES}")
        else:
            self.operation(2, self.index_of(peer.number), 0x200)
        slow = self.options.delay if self.options.slow_link in (self.number, peer.number) else 0
        peer.inbox[self.number].append(self.now + random.randint(5, 9) + slow)
        if self.options.verbs:
            self.log(f"{VERBS}:poll_cq {queue} cq=1 opcode=0")
        else:
            self.log(f"{FABRIC}:completion cq=1 context=0x200 flags={FI_SENT}")

    def poll_until(self, until: int) -> int:
        since = self.now
        if not self.options.released and until - since >= 1000:
            for self.now in [*range(since + 250_000, until - 1, 250_000), until - 1]:
                self.log(f"{PROBE}:polling duration_ns={(self.now - since) * 1000}")
        self.now = max(self.now, until)
        return self.now - since

    def receive(self, peer: int) -> None:
        waited = self.poll_until(self.inbox[peer].popleft())
        polls = 0 if self.options.blocking else waited // 2
        self.waited += waited
        if self.options.verbs:
            self.log(f"{VERBS}:poll_cq device=mlx5_0 qp_num={self.qp_of(peer)} cq=1 opcode=128 "
                     f"length={BYTES} empty_polls={polls}")
            self.stock(peer)
        else:
            self.log(f"{FABRIC}:completion cq=1 context=0x100 flags={FI_RECEIVED} length={BYTES} "
                     f"tag={TAG} empty_polls={polls}")

    def run(self, ranks: list["Rank"]) -> bool:
        """Until it has to wait for a message that is yet to be sent. False if it could do nothing."""
        count = len(self.steps)
        while self.steps and (self.steps[0][0] != "wait" or self.inbox[self.steps[0][1]]):
            what, value = self.steps.popleft()
            if what == "work":
                self.now += value
            elif what == "send":
                self.send(ranks[value])
            else:
                (self.post if what == "post" else self.receive)(value)
        return len(self.steps) < count

    def end(self, stop: int) -> None:
        if self.steps and self.now < stop:
            self.poll_until(stop)
        self.lines = [line for line in self.lines if line[0] <= stop]
        if not self.steps and self.now < stop:
            self.log(f"{PROBE}:process_exit")
            return
        self.now = stop
        # With no recorder's note, some event has to show how long the trace went on.
        self.log(f"{VERBS}:mr_dereg error=1" if self.options.released else
                 f"rdmatrace_recorder:program_end rank={self.number} job=77 launcher=RANK stopped=1")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("--shape", choices=("ring", "ahead", "tree", "master"), default="ring",
        help="ahead is a ring that posts its receive before it computes")
    add("--ranks", type=int, default=4)
    add("--per-host", type=int, default=2)
    add("--steps", type=int, default=20)
    add("--work", type=int, default=10_000, help="computing in each step")
    add("--delay", type=int, default=50_000, help="of a late rank, or a slow link")
    add("--late", type=int, action="append", default=[], metavar="RANK")
    add("--first-late", type=int, default=0, metavar="STEP")
    add("--slow-link", type=int, metavar="RANK")
    add("--hung", type=int, action="append", default=[], metavar="RANK", help="from half way")
    add("--paused", type=int, metavar="RANK", help="once, half way")
    add("--pause", type=int, default=15_000_000)
    add("--idle", type=int, default=0, help="all ranks, half way")
    add("--deadlock", action="store_true", help="ranks 0 and 1 both receive first, half way")
    add("--stop", type=int, default=60_000_000, help="when the launcher ends the job")
    add("--skew", type=int, default=0, help="how far the second host's clock is ahead")
    add("--verbs", action="store_true")
    add("--lids", action="store_true", help="InfiniBand, with no GIDs")
    add("--released", action="store_true", help="only the events of release 0.1")
    add("--shuffled", action="store_true", help="peer N is not rank N")
    add("--any-source", action="store_true")
    add("--blocking", action="store_true", help="no empty polls are counted")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    random.seed(1)
    ranks = [Rank(number, options) for number in range(options.ranks)]
    for rank in ranks:
        rank.open(ranks)
    while sum(rank.run(ranks) for rank in ranks):
        pass
    for rank in ranks:
        rank.end(START + options.stop)
        skew = options.skew if rank.host == 1 else 0
        write_trace(options.folder / f"rank{rank.number}",
                    (f"{time + skew} {text}" for time, text in rank.lines), host=f"node{rank.host}")
        print("waited", rank.number, rank.waited)


if __name__ == "__main__":
    main()
