#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Writes a trace.dat again in the forms that this machine cannot record.

The input is version 6, little-endian and 64-bit, with no instances, as
"trace-cmd convert --file-version 6" leaves the project's recordings.
"""

import argparse
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

MAGIC = b"\x17\x08\x44tracing"
PADDING, EXTEND, STAMP = 29, 30, 31
DELTA_BITS = 27
FIELD = re.compile(rb"field:([^;]*?)(\w+)(\[[^;]*\])?;\s+offset:(\d+);\s+size:(\d+);")
PAGE_FORMAT = """\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
\tfield: local_t commit;\toffset:8;\tsize:{long};\tsigned:1;
\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
\tfield: char data;\toffset:{start};\tsize:{room};\tsigned:0;
"""

Record = tuple[int, bytes]


@dataclass
class Trace:
    event_header: bytes = b""
    systems: dict[bytes, list[bytes]] = field(default_factory=dict)
    symbols: bytes = b""
    processes: bytes = b""
    cpus: list[list[Record]] = field(default_factory=list)

    def fields(self) -> Iterator[tuple[int, bytes, int, int]]:
        """Each number of each event: the event's id, and its name, offset and size."""
        for text in (text for texts in self.systems.values() for text in texts):
            event = int(text.split(b"ID:")[1].split()[0])
            for _, name, array, offset, size in FIELD.findall(text):
                if not array and int(size) in (2, 4, 8):
                    yield event, name, int(offset), int(size)


def page_records(page: bytes) -> Iterator[Record]:
    time, commit = struct.unpack_from("<QQ", page)
    at, end = 16, 16 + (commit & (1 << 30) - 1)
    while at < end:
        word, extra = struct.unpack_from("<II", page, at)
        kind, delta = word & 31, word >> 5
        if kind == STAMP:
            time, at = extra << DELTA_BITS | delta, at + 8
        elif kind == EXTEND:
            time, at = time + (extra << DELTA_BITS | delta), at + 8
        elif kind == PADDING:
            time, at = time + delta, at + 4 + extra
        else:
            start, size = (at + 4, kind * 4) if kind else (at + 8, extra - 4)
            time, at = time + delta, start + (size + 3) // 4 * 4
            yield time, page[start:at]


def read(file: BinaryIO) -> Trace:
    def number(size: int) -> int:
        return int.from_bytes(file.read(size), "little")

    def string() -> bytes:
        return b"".join(iter(lambda: file.read(1).strip(b"\0"), b""))

    def formats() -> list[bytes]:
        return [file.read(number(8)) for _ in range(number(4))]

    if file.read(14) != MAGIC + b"6\0\0\x08":
        raise SystemExit("not a little-endian, 64-bit file of version 6")
    trace, page_size = Trace(), number(4)
    for _ in ("header_page", "header_event"):
        string()
        trace.event_header = file.read(number(8))
    trace.systems[b"ftrace"] = formats()
    for _ in range(number(4)):
        name = string()
        trace.systems[name] = formats()
    trace.symbols = file.read(number(4))
    file.read(number(4))
    trace.processes = file.read(number(8))
    cpus = number(4)
    if string() == b"options  ":
        while number(2):
            file.read(number(4))
        string()
    for offset, size in [(number(8), number(8)) for _ in range(cpus)]:
        file.seek(offset)
        trace.cpus.append([record for _ in range(size // page_size)
                           for record in page_records(file.read(page_size) + bytes(8))])
    return trace


def swap_bytes(trace: Trace) -> None:
    numbers: dict[int, list[tuple[int, int]]] = {}
    for event, _, offset, size in trace.fields():
        numbers.setdefault(event, []).append((offset, size))
    for records in trace.cpus:
        for index, (time, data) in enumerate(records):
            swapped = bytearray(data)
            for offset, size in numbers[int.from_bytes(data[:2], "little")]:
                swapped[offset:offset + size] = data[offset:offset + size][::-1]
            records[index] = time, bytes(swapped)


def spread(trace: Trace, cpus: int) -> None:
    """Deals the events out to more CPUs. Those with one time stay together, and in order."""
    records = sorted((record for cpu in trace.cpus for record in cpu), key=lambda r: r[0])
    trace.cpus = [[] for _ in range(cpus)]
    for record in records:
        trace.cpus[record[0] * 2654435761 // 65536 % cpus].append(record)


def shorten(trace: Trace, count: int) -> None:
    """Keeps each CPU's last events, and no more of the metadata than reading them takes."""
    trace.cpus = [records[-count:] for records in trace.cpus]
    used = {b"ID: %d\n" % int.from_bytes(data[:2], "little")
            for records in trace.cpus for _, data in records}
    trace.systems = {name: [text.split(b"print fmt: ")[0] + b'print fmt: ""\n' for text in texts
                            if any(line in text for line in used)]
                     for name, texts in trace.systems.items()}
    trace.symbols = b""


class Writer:
    def __init__(self, trace: Trace, options: argparse.Namespace, file: BinaryIO) -> None:
        self.trace, self.options, self.file = trace, options, file
        self.order = ">" if options.big_endian else "<"
        times = [time for cpu in trace.cpus for time, _ in cpu]
        self.period = max(times) - min(times) + 1_000_000
        self.xids = {self.pack("H", event): offset
                     for event, name, offset, _ in trace.fields() if name == b"xid"}

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def sized(self, layout: str, data: bytes) -> bytes:
        return self.pack(layout, len(data)) + data

    def header(self, kind: int, delta: int) -> bytes:
        big = self.options.big_endian
        return self.pack("I", kind << DELTA_BITS | delta if big else delta << 5 | kind)

    def encode(self, delta: int, data: bytes) -> bytes:
        extend = b""
        if delta >> DELTA_BITS:
            extend = self.header(EXTEND, delta % (1 << DELTA_BITS))
            extend, delta = extend + self.pack("I", delta >> DELTA_BITS), 0
        if len(data) <= 28 * 4:
            return extend + self.header(len(data) // 4, delta) + data
        return extend + self.header(0, delta) + self.pack("I", len(data) + 4) + data

    def pages(self, records: list[Record]) -> Iterator[bytes]:
        """With --repeat, each round has later times, and xids further on in their series."""
        size, commit = self.options.page_size, "I" if self.options.long == 4 else "Q"
        pages: list[tuple[int, bytearray, list[int]]] = []
        last = 0
        for time, data in records:
            encoded = self.encode(time - last, data)
            if not pages or len(pages[-1][1]) + len(encoded) > size - 8 - self.options.long:
                pages.append((time, bytearray(), []))
                encoded = self.encode(0, data)
            _, body, xids = pages[-1]
            body += encoded
            if data[:2] in self.xids:
                xids.append(len(body) - len(data) + self.xids[data[:2]])
            last = time
        # A little-endian client counts its xids up in the byte order that events do not show.
        xid = struct.Struct("<I" if self.options.big_endian else ">I")
        for turn in range(self.options.repeat):
            for time, body, xids in pages:
                head = self.pack("Q" + commit, time + turn * self.period, len(body))
                yield (head + body).ljust(size, b"\0")
                for at in xids:
                    xid.pack_into(body, at, (xid.unpack_from(body, at)[0] + 4096) % (1 << 32))

    def metadata(self) -> list[bytes]:
        def formats(texts: list[bytes]) -> bytes:
            return self.pack("I", len(texts)) + b"".join(self.sized("Q", t) for t in texts)

        start = 8 + self.options.long
        page = PAGE_FORMAT.format(long=self.options.long, start=start,
                                  room=self.options.page_size - start)
        systems = [name + b"\0" + formats(texts) for name, texts in self.trace.systems.items()]
        return [b"header_page\0" + self.sized("Q", page.encode()) +
                b"header_event\0" + self.sized("Q", self.trace.event_header),
                formats(self.trace.systems[b"ftrace"]),
                self.pack("I", len(systems) - 1) + b"".join(systems[1:]),
                self.sized("I", self.trace.symbols), self.sized("I", b""),
                self.sized("Q", self.trace.processes)]

    def option(self, number: int, data: bytes) -> bytes:
        return self.pack("H", number) + self.sized("I", data)

    def time_options(self) -> bytes:
        options = b""
        if self.options.date:
            options += self.option(1, b"0x%x\0" % self.options.date)
        if self.options.offset:
            options += self.option(7, b"%d\0" % self.options.offset)
        if self.options.tsc:
            options += self.option(14, self.pack("IIQ", *self.options.tsc, 0))
        return options

    def block(self, data: bytes) -> bytes:
        packed = zlib.compress(data, 1)
        return self.pack("II", len(packed), len(data)) + packed

    def write_cpus(self) -> list[tuple[int, int]]:
        places = []
        for records in self.trace.cpus:
            self.file.write(bytes(-self.file.tell() % self.options.page_size))
            start = self.file.tell()
            if self.options.zlib:
                pages = list(self.pages(records))
                blocks = [self.block(b"".join(pages[i:i + 10])) for i in range(0, len(pages), 10)]
                self.file.write(self.pack("I", len(blocks)) + b"".join(blocks))
            else:
                self.file.writelines(self.pages(records))
            places.append((start, self.file.tell() - start if records else 0))
        return places

    def patch(self, at: int, data: bytes) -> None:
        self.file.seek(at)
        self.file.write(data)
        self.file.seek(0, 2)

    def write_v6(self) -> None:
        cpus = len(self.trace.cpus)
        self.file.write(b"".join(self.metadata()) + self.pack("I", cpus) + b"options  \0" +
                        self.time_options() + self.option(4, b"") + b"\0\0flyrecord\0")
        table = self.file.tell()
        self.file.write(bytes(16 * cpus) + self.sized("Q", b"[%s]" % self.options.clock.encode()))
        self.patch(table, b"".join(self.pack("QQ", *place) for place in self.write_cpus()))

    def section(self, number: int, data: bytes, packed: bool) -> int:
        start = self.file.tell()
        self.file.write(self.pack("HHI", number, packed, 0) + self.sized("Q", data))
        return start

    def write_v7(self) -> None:
        packed, clock = self.options.zlib, self.options.clock.encode()
        self.file.write((b"zlib\0001\0" if packed else b"none\0\0") + bytes(8))
        pointer = self.file.tell() - 8
        options = self.time_options() + self.option(8, self.pack("I", len(self.trace.cpus)))
        for number, data in enumerate(self.metadata(), 16):
            start = self.section(number, self.block(data) if packed else data, packed)
            options += self.option(number, self.pack("Q", start))
        start = self.section(3, b"", packed)
        places = self.write_cpus()
        self.patch(start + 8, self.pack("Q", self.file.tell() - start - 16))
        options += self.option(3, self.pack("Q", start) + b"\0" + clock + b"\0" +
                               self.pack("II", self.options.page_size, len(places)) +
                               b"".join(self.pack("IQQ", cpu, *place)
                                        for cpu, place in enumerate(places)))
        start = self.section(0, options + self.option(0, bytes(8)), False)
        self.patch(pointer, self.pack("Q", start))

    def write(self) -> None:
        self.file.write(MAGIC + b"%d\0" % self.options.version +
                        self.pack("BBI", self.options.big_endian, self.options.long,
                                  self.options.page_size))
        if self.options.version == 6:
            self.write_v6()
        else:
            self.write_v7()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=argparse.FileType("rb"))
    parser.add_argument("output", type=argparse.FileType("wb"))
    parser.add_argument("--version", type=int, choices=(6, 7), default=7)
    parser.add_argument("--zlib", action="store_true")
    parser.add_argument("--big-endian", action="store_true")
    parser.add_argument("--long", type=int, choices=(4, 8), default=8)
    parser.add_argument("--page-size", type=int, default=4096)
    parser.add_argument("--cpus", type=int)
    parser.add_argument("--last", type=int, metavar="EVENTS")
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--clock", default="local")
    parser.add_argument("--date", type=int, metavar="MICROSECONDS")
    parser.add_argument("--offset", type=int, metavar="NANOSECONDS")
    parser.add_argument("--tsc", type=int, nargs=2, metavar=("MULTIPLIER", "SHIFT"))
    options = parser.parse_args()

    trace = read(options.input)
    if options.last:
        shorten(trace, options.last)
    if options.big_endian:
        swap_bytes(trace)
    if options.cpus:
        spread(trace, options.cpus)
    with options.output as file:
        Writer(trace, options, file).write()


if __name__ == "__main__":
    main()
