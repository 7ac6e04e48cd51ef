# SPDX-License-Identifier: GPL-2.0
"""Hold what the rules did to a driver against its site manifest.

Coccinelle is silent when a rule matches nowhere, or once too often.
Documentation/kernels.rst describes the manifest.
"""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from . import TOP, BuildError, Tree, ctext, read
from .kernel import Version

LISTS = ("before", "after", "if", "unless", "since", "until")


@dataclass
class Site:
    file: str
    function: str
    call: str
    count: int = 1
    optional: bool = False
    terms: dict[str, list[str]] = field(default_factory=lambda: {key: [] for key in LISTS})

    def applies(self, stock_body: str, version: Version) -> bool:
        def reached(text: str) -> bool:
            return version >= tuple(map(int, text.split(".")))

        def present(text: str) -> bool:
            return bool(ctext.loosely(text).search(stock_body))

        return all(map(reached, self.terms["since"])) and all(map(present, self.terms["if"])) \
            and not any(map(reached, self.terms["until"])) \
            and not any(map(present, self.terms["unless"]))


def parse_site(words: list[str]) -> Site:
    if len(words) < 3:
        raise ValueError("expected a file, a function and a call")
    site = Site(words[0], words[1], words[2])
    for word in words[3:]:
        key, _, value = word.partition("=")
        if word == "optional":
            site.optional = True
        elif re.fullmatch(r"x\d+", word):
            site.count = int(word[1:])
        elif key in ("since", "until") and not re.fullmatch(r"\d+(\.\d+)*", value):
            raise ValueError(f"'{value}' is not a kernel version")
        elif key in LISTS and value:
            site.terms[key].append(value)
        else:
            raise ValueError(f"cannot understand '{word}'")
    return site


def parse(manifest: Path) -> list[Site]:
    sites = []
    for number, line in enumerate(read(manifest).splitlines(), 1):
        try:
            if words := shlex.split(line, comments=True):
                sites.append(parse_site(words))
        except ValueError as error:
            raise BuildError(f"{manifest}:{number}: {error}") from error
    return sites


def misplaced(site: Site, body: str) -> list[str]:
    calls = [found.start() for found in re.finditer(rf"\b{site.call}\s*\(", body)]
    problems = []
    for anchor in site.terms["before"]:
        hazards = [found.start() for found in ctext.loosely(anchor).finditer(body)]
        # A hazard on a branch that has ended, or one that an earlier call
        # precedes, says nothing about this call.
        if calls and (not hazards or hazards[-1] < calls[-1] or any(
                hazard < calls[0] and ctext.block_stays_open(body, hazard, calls[0])
                for hazard in hazards)):
            problems.append(f"{site.call} is out of order: it must come before '{anchor}'")
    for anchor in site.terms["after"]:
        if calls and not ctext.loosely(anchor).search(body, 0, calls[0]):
            problems.append(f"{site.call} is out of order: it must come after '{anchor}'")
    return problems


def check_function(sites: list[Site], stock: str, body: str, helpers: set[str]) -> list[str]:
    calls = Counter(ctext.CALL.findall(body))
    added = calls - Counter(ctext.CALL.findall(stock))
    problems = [f"a call of {site.call[1:]} is left, though a rule should remove them all"
                for site in sites if site.call[0] == "-" and calls[site.call[1:]]]
    sites = [site for site in sites if site.call[0] != "-"]
    ours = {name for name in added if name.startswith("trace_") or name in helpers}
    for name in sorted(ours | {site.call for site in sites}):
        least = sum(site.count for site in sites if site.call == name and not site.optional)
        most = sum(site.count for site in sites if site.call == name)
        if added[name] < least:
            problems.append(f"too few calls of {name}: {added[name]}, expected {least}")
        elif added[name] > most:
            problems.append(f"too many calls of {name}: {added[name]}, expected {most}")
    return problems + [problem for site in sites for problem in misplaced(site, body)]


def check(folder: str, stock: Tree, result: Tree, version: Version) -> None:
    manifest = TOP / folder / "sites"
    sites = parse(manifest)
    helpers = {name for path, text in result.items() if path not in stock
               for name in ctext.functions(text)}
    problems = []
    changed = {Path(path).name for path in stock if stock[path] != result[path]}
    for file in sorted(changed | {site.file for site in sites}):
        before = ctext.functions(stock.get(f"{folder}/{file}", ""))
        after = ctext.functions(result.get(f"{folder}/{file}", ""))
        # A function that a rule renamed is compared with what it was.
        gone = "".join(before[name] for name in before.keys() - after.keys())
        before = {name: before.get(name, gone) for name in after}
        for name in sorted(after.keys() | {site.function for site in sites if site.file == file}):
            here = [site for site in sites if (site.file, site.function) == (file, name)
                    and site.applies(before.get(name, ""), version)]
            note = "" if name in after else " (no such function)"
            problems += [f"  {file}: {name}(){note}: {problem}" for problem in
                         check_function(here, before.get(name, ""), after.get(name, ""), helpers)]
    if problems:
        raise BuildError(f"the rules do not fit this kernel as {folder}/sites expects:\n"
                         + "\n".join(problems))
