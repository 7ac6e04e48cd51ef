#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Writes a CTF trace, laid out as LTTng-UST does, from a script on standard input.

A line is "MICROSECONDS PID[/TID] PROVIDER:EVENT FIELD=VALUE...", or
"MICROSECONDS lost COUNT". The fields of each event, and their types, are those
of events.txt beside this file; one that a line leaves out is 0 or empty.
"""

import argparse
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

TYPES = {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "s16": "h", "s32": "i", "s64": "q",
         "x8": "B", "x32": "I", "x64": "Q"}
PACKET_SIZE = 1 << 18
PACKET = struct.Struct("<I16sIQQQQQQQI")
EVENT = struct.Struct("<HQii")
METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := u8;
typealias integer { size = 16; align = 8; signed = false; } := u16;
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
typealias integer { size = 16; align = 8; signed = true; } := s16;
typealias integer { size = 32; align = 8; signed = true; } := s32;
typealias integer { size = 64; align = 8; signed = true; } := s64;
typealias integer { size = 8; align = 8; signed = false; base = 16; } := x8;
typealias integer { size = 32; align = 8; signed = false; base = 16; } := x32;
typealias integer { size = 64; align = 8; signed = false; base = 16; } := x64;
trace {
    major = 1; minor = 8; byte_order = le;
    packet.header := struct { u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; };
};
env { domain = "ust"; tracer_name = "lttng-ust"; tracer_major = 2; tracer_minor = 13;HOST };
clock { name = "monotonic"; freq = 1000000000; offset_s = 1700000000; absolute = true; };
typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time;
stream {
    id = 0;
    packet.context := struct {
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u64 events_discarded; u32 cpu_id;
    };
    event.header := struct { u16 id; time timestamp; };
    event.context := struct { s32 _vpid; s32 _vtid; };
};
"""


class Stream:
    def __init__(self, path: Path) -> None:
        self.file = path.open("wb")
        self.events = bytearray()
        self.begin = self.end = self.packets = self.discarded = 0

    def flush(self) -> None:
        bits = 8 * (PACKET.size + len(self.events))
        self.file.write(PACKET.pack(0xc1fc1fc1, bytes(16), 0, 0, self.begin, self.end, bits, bits,
                                    self.packets, self.discarded, 0) + self.events)
        self.events, self.begin, self.packets = bytearray(), self.end, self.packets + 1

    def add(self, time: int, event: bytes) -> None:
        if len(self.events) > PACKET_SIZE:
            self.flush()
        self.events += event
        self.end = time

    def lose(self, time: int, count: int) -> None:
        self.flush()
        self.discarded += count
        self.end = time
        self.flush()


def read_classes() -> dict[str, dict[str, str]]:
    text = Path(__file__).with_name("events.txt").read_text().replace("\n\t", " ")
    rows = (line.split() for line in text.splitlines() if line and line[0] != "#")
    return {row[0]: dict(field.split(":") for field in row[1:]) for row in rows}


def encode(fields: dict[str, str], words: list[str]) -> bytes:
    values = dict(word.split("=", 1) for word in words)
    if unknown := values.keys() - fields.keys():
        sys.exit(f"no such field: {unknown}")
    return b"".join(values.get(name, "").encode() + b"\0" if kind == "string" else
                    struct.pack("<" + TYPES[kind], int(values.get(name, "0"), 0))
                    for name, kind in fields.items())


def write_trace(folder: Path, lines: Iterable[str], repeat: int = 1, host: str = "") -> None:
    classes = read_classes()
    folder.mkdir(parents=True)
    with (folder / "metadata").open("w") as metadata:
        metadata.write(METADATA.replace("HOST", f' hostname = "{host}";' if host else ""))
        for number, (name, fields) in enumerate(classes.items()):
            members = " ".join(f"{kind} _{field};" for field, kind in fields.items())
            metadata.write(f'event {{ name = "{name}"; id = {number}; stream_id = 0;\n'
                           f"    fields := struct {{ {members} }}; }};\n")

    script = []
    for time, who, name, *words in (line.split() for line in lines if line.strip()):
        if who == "lost":
            script.append((int(time) * 1000, -1, int(name), 0, b""))
        else:
            ids = [int(number) for number in who.split("/")]
            script.append((int(time) * 1000, list(classes).index(name), ids[0], ids[-1],
                           encode(classes[name], words)))
    stream = Stream(folder / "channel_0")
    for turn in range(repeat):
        for start, number, pid, tid, payload in script:
            now = start + turn * (script[-1][0] + 1000)
            if number < 0:
                stream.lose(now, pid)
            else:
                stream.add(now, EVENT.pack(number, now, pid, tid) + payload)
    stream.flush()
    stream.file.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeat", type=int, default=1, help="play the script this many times")
    parser.add_argument("--host", default="", help="the host's name")
    options = parser.parse_args()
    write_trace(options.folder, sys.stdin, options.repeat, options.host)


if __name__ == "__main__":
    main()
