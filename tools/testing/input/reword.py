#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""reword.py [--seed N] [--each N] FILE...: reword recordings of faults, as another kernel might.

Each trial changes one event of one recording throughout: its name, the name of a field, or
the word for a value. A trace.dat is tried as text, and with its own formats changed. Prints
the trials after which "rdmatrace diagnose" found nothing wrong, and exits 1 if there are any.
"""
import argparse
import gzip
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SYSTEMS = r"(?:xprt|svc|rpc|rtrs|rnbd|cm|icm|block|nfs|nvme|process|send_io)"
# Any other system's event under a new name is like one that was not recorded.
RDMA = (b"xprtrdma_", b"svcrdma_", b"rtrs_", b"rnbd_", b"cm_", b"icm_", b"nvme_rdma", b"nvmet_rdma")
EVENT = re.compile(rf"\d: +({SYSTEMS}\w+): +(.*)".encode())


def other(word):
    """Another word of the same length, since a trace.dat states the size of each format."""
    return word[:-1] + (b"Q" if word.isupper() else b"q")


def in_lines_of(event, pattern, word):
    def change(text):
        return re.sub(rb"(?m)(?<=: )" + event + rb":.*",
                      lambda line: event + re.sub(pattern, other(word), line[0][len(event):]), text)
    return change


def text_trials(text):
    trials = {}
    for event, fields in sorted(set(EVENT.findall(text))):
        if event.startswith(RDMA):
            trials.setdefault(event, lambda text, event=event: text.replace(
                b" " + event + b":", b" " + other(event) + b":"))
        for name in re.findall(rb"([a-z][\w.]*)(?:=|:\w)", fields):
            trials.setdefault(event + b" " + name + b"=", in_lines_of(
                event, rb"(?<![\w.])" + re.escape(name) + rb"(?=[=:])", name))
        for word in re.findall(rb"=([A-Z][A-Z_]+)\b", fields):
            trials.setdefault(event + b" =" + word,
                              in_lines_of(event, rb"(?<==)" + word + rb"\b", word))
    return trials


def format_trials(data, events):
    def overwrite(at, word):
        return lambda data: data[:at] + other(word) + data[at + len(word):]

    trials = {}
    for found in re.finditer(rb"(?s)name: (\w+)\nID: .*?\nprint fmt", data):
        if found[1] not in events:
            continue
        if found[1].startswith(RDMA):
            trials[found[1]] = overwrite(found.start(1), found[1])
        for field in re.finditer(rb"field:[^;]*?(\w+)(?:\[[^;\]]*\])?;", found[0]):
            if not field[1].startswith(b"common_"):
                trials[found[1] + b"." + field[1]] = overwrite(found.start() + field.start(1),
                                                               field[1])
    return trials


def forms_of(path, scratch):
    data = path.read_bytes()
    data = gzip.decompress(data) if path.suffix == ".gz" else data
    if not data.startswith(b"\x17\x08\x44"):
        return [("text", data, text_trials(data))]
    (scratch / "in").write_bytes(data)
    text = subprocess.run(["trace-cmd", "report", "-t", scratch / "in"], check=True,
                          capture_output=True).stdout
    subprocess.run(["trace-cmd", "convert", "--compression", "none", "-i", scratch / "in",
                    "-o", scratch / "plain"], check=True, capture_output=True)
    data = (scratch / "plain").read_bytes()
    events = {event for event, _ in EVENT.findall(text)}
    return [("text", text, text_trials(text)), ("trace.dat", data, format_trials(data, events))]


def is_ok(data, scratch):
    (scratch / "trial").write_bytes(data)
    status = subprocess.run(["rdmatrace", "diagnose", scratch / "trial"],
                            capture_output=True).returncode
    if status not in (0, 1, 2, 3):
        sys.exit(f"rdmatrace ended with status {status}")
    return status == 0


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=4, help="trials for each form of a file")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    tried = missed = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for path in options.files:
            chance = random.Random(f"{options.seed} {path.name}")
            for form, data, trials in forms_of(path, scratch):
                if is_ok(data, scratch):
                    continue
                for name in chance.sample(sorted(trials), min(options.each, len(trials))):
                    tried += 1
                    if is_ok(trials[name](data), scratch):
                        missed += 1
                        print(f"{path.name} as {form} is OK with {name.decode()} reworded")
    print(f"tried={tried} missed={missed}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
