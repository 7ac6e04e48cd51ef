# SPDX-License-Identifier: GPL-2.0
"""Split the instrumentation into the steps of a patch series for the kernel tree."""

import configparser
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from . import TOP, BuildError, Tree, read, rules, subst
from .cli import Job

SERIES = TOP / "scripts/kernel/series"
COVER = "cover letter: "


@dataclass
class Step:
    message: str
    tree: Tree
    subsystem: str = ""


class Selection:
    """The files, Coccinelle rules and marked blocks that the steps so far have brought in."""

    def __init__(self) -> None:
        self.patterns: list[str] = []
        self.prefixes: list[tuple[str, str]] = []
        self.blocks: set[str] = set()

    def has(self, name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in self.patterns)

    def rules_of(self, rule_file: Path, folder: str) -> str:
        text = rules.read_own(rule_file, self.blocks)
        if self.has(f"{folder}/{rule_file.name}"):
            return text
        wanted = tuple(f"@{prefix}" for place, prefix in self.prefixes if place == folder)
        every = re.split(r"(?m)^(?=@\w)", text)[1:]
        chosen = [rule for rule in every if rule.startswith(wanted)]
        return text if chosen == every else "".join(chosen)


def in_tree_makefile(folder: str, tree: Tree) -> str:
    """The stock Makefile, and the lines of our Kbuild whose objects exist by now."""
    added = [line for kbuild in (TOP / folder).glob("Kbuild") for line in read(kbuild).splitlines()
             if (objects := re.findall(r"([\w-]+)\.o\b", line))
             and all(f"{folder}/{name}.c" in tree for name in objects)]
    return tree[f"{folder}/Makefile"] + "".join(f"{line}\n" for line in added)


def driver_at(selection: Selection, folder: str, job: Job) -> Tree:
    tree = dict(job.stock[folder])
    for path in rules.rule_files(folder):
        if path.suffix == ".cocci":
            if text := selection.rules_of(path, folder):
                rules.apply_cocci(text, rules.target_of(path, folder, tree), tree, job.work)
        elif selection.has(str(path.relative_to(TOP))):
            subst.apply(path, folder, tree)
    tree |= {name: text
             for name, text in rules.own_files(folder, job.kernel, selection.blocks).items()
             if selection.has(name) and not name.endswith("/Kbuild")}
    tree[f"{folder}/Makefile"] = in_tree_makefile(folder, tree)
    return tree


def drivers_at(selection: Selection, job: Job) -> Tree:
    return {name: text for folder in job.stock
            for name, text in driver_at(selection, folder, job).items()}


def add_maintained(maintainers: str, title: str, paths: list[str]) -> str:
    """List the paths in a section of MAINTAINERS, whose F: lines are sorted."""
    section = re.search(rf"(?m)^{re.escape(title)}\n(?:.+\n)*?((?:F:.*\n)+)", maintainers)
    if not section:
        raise BuildError(f"this kernel's MAINTAINERS has no section '{title}'")
    lines = section[1].splitlines(keepends=True)
    for line in (f"F:\t{path}\n" for path in paths):
        lines.insert(next((i for i, old in enumerate(lines) if old > line), len(lines)), line)
    return maintainers[:section.start(1)] + "".join(lines) + maintainers[section.end(1):]


def fix_message(path: Path) -> str:
    """A fix's commit message is the comment at its top, after the licence tag."""
    comment = re.sub(r"(?m)^# ?", "", read(path).partition("\n\n")[0])
    _, subject, *body = comment.split("\n\n")
    return "\n\n".join([subject, *(textwrap.fill(paragraph, 72) for paragraph in body)]) + "\n"


def read_series() -> configparser.ConfigParser:
    series = configparser.ConfigParser(interpolation=None, delimiters=("=",))
    series.read_string(read(SERIES))
    return series


def cover_letter(subsystem: str) -> tuple[str, str]:
    """Its subject and its text."""
    cover = read_series()[COVER + subsystem]
    return cover["subject"], cover["message"].strip()


def fixes_of(folders: list[str]) -> list[Path]:
    return sorted((path for folder in folders for path in (TOP / folder).glob("fixes/*.subst")),
                  key=lambda fix: fix.name)


def check_whole(tree: Tree, job: Job) -> None:
    """Each driver's files, and the headers that the series has, are what the modules are."""
    for folder, files in job.stock.items():
        for name, text in rules.instrument(folder, files, job.kernel, job.work).items():
            if name.endswith((".c", ".h")) and (name.startswith(folder) or name in tree) \
                    and tree.get(name) != text:
                raise BuildError(f"{SERIES.relative_to(TOP)} leaves out something of {name}")


def steps(job: Job) -> Iterator[Step]:
    """The stock tree, and then the tree after each patch. Some may change nothing."""
    selection, series, subsystem = Selection(), read_series(), ""
    rest = {"MAINTAINERS": read(job.source / "MAINTAINERS")}
    tree = drivers_at(selection, job)
    yield Step("The kernel's own source", tree | rest)

    for subject in series.sections():
        topic = series[subject]
        if subject.startswith(COVER):
            subsystem = subject.removeprefix(COVER)
            for path in fixes_of([name for name in topic["drivers"].split() if name in job.stock]):
                selection.patterns.append(str(path.relative_to(TOP)))
                tree = drivers_at(selection, job)
                yield Step(fix_message(path), tree | rest, subsystem)
            continue
        if topic["driver"] not in job.stock:
            continue
        selection.patterns += [name if name.startswith("include/") else f"{topic['driver']}/{name}"
                               for name in topic.get("files", "").split()]
        selection.prefixes += [(topic["driver"], name) for name in topic.get("rules", "").split()]
        selection.blocks.update(topic.get("blocks", "").split())
        before, tree = tree, drivers_at(selection, job)
        if headers := sorted(name for name in tree.keys() - before if name.startswith("include/")):
            rest = {"MAINTAINERS": add_maintained(rest["MAINTAINERS"], topic["maintainers"], headers)}
        yield Step(f"{subject}\n\n{topic['message'].strip()}\n", tree | rest, subsystem)
    check_whole(tree, job)
