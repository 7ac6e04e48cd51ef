# SPDX-License-Identifier: GPL-2.0
"""Read events from the text of tracefs, trace-cmd or perf, for scenarios to check."""

import re

LINE = re.compile(r"[- ](\d+) +\[\d+\] (?:\S+ +)? *(\d+\.\d+): +(?:\w+:)?(\w+): +(.*)")


class Event:
    """Each name=value of the text is an attribute; a "." in a name becomes "_"."""

    def __init__(self, pid, time, name, text):
        self.pid, self.time_ns, self.name, self.text = pid, time, name, text
        for key, value in re.findall(r"([\w.]+)=(\S*)", text):
            if re.fullmatch(r"-?\d+|0x[0-9a-f]+", value):
                value = int(value, 16 if "x" in value else 10)
            self.__dict__.setdefault(key.replace(".", "_"), value)

    def get(self, *names):
        return tuple(getattr(self, name) for name in names)

    def __repr__(self):
        return f"{self.name}: {self.text}"


class Events(list):
    def named(self, *names, **fields):
        return Events(event for event in self if event.name in names
                      and all(getattr(event, key) == value for key, value in fields.items()))

    def one(self, name, **fields):
        found = self.named(name, **fields)
        assert len(found) == 1, f"not exactly one {name} with {fields}: {self.named(name)}"
        return found[0]

    def values(self, *names):
        """The sorted values of these fields."""
        return sorted(event.get(*names) if names[1:] else getattr(event, names[0])
                      for event in self)


def read(path="trace"):
    with open(path, errors="replace") as file:
        text = file.read()
    kept = re.search(r"entries-in-buffer/entries-written: (\d+)/(\d+)", text)
    assert not kept or kept[1] == kept[2], f"{path} lost events"
    assert "EVENTS DROPPED" not in text and "[LOST " not in text, f"{path} lost events"
    return Events(Event(int(found[1]), round(float(found[2]) * 1e9), found[3], found[4].strip())
                  for found in LINE.finditer(text))


def same(actual, expected, what):
    assert actual == expected, f"{what}: got {actual}, expected {expected}"
