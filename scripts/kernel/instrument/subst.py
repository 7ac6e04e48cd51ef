# SPDX-License-Identifier: GPL-2.0
"""Text substitutions, for what Coccinelle cannot reach: macros and #if lines.

Documentation/kernels.rst describes the .subst files.
"""

from dataclasses import dataclass, field
from pathlib import Path

from . import TOP, BuildError, Tree, ctext, read


@dataclass
class Substitution:
    file: str
    line: int
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    skip_if: list[str] = field(default_factory=list)
    skip_unless: list[str] = field(default_factory=list)

    def needed(self, text: str) -> bool:
        return not any(ctext.loosely(sign).search(text) for sign in self.skip_if) \
            and all(ctext.loosely(sign).search(text) for sign in self.skip_unless)


def parse(path: Path) -> list[Substitution]:
    found: list[Substitution] = []
    for number, line in enumerate(read(path).splitlines(), 1):
        key, _, value = line.partition(": ")
        if not line or line[0] == "#":
            continue
        if key == "file":
            found.append(Substitution(value, number))
        elif found and line[0] in "-+":
            (found[-1].old if line[0] == "-" else found[-1].new).append(line[1:])
        elif found and key in ("skip-if", "skip-unless"):
            (found[-1].skip_if if key == "skip-if" else found[-1].skip_unless).append(value)
        else:
            raise BuildError(f"{path}:{number}: cannot understand '{line}'")
    return found


def apply(path: Path, folder: str, tree: Tree) -> None:
    """Conditions are tested on the files as they were before this .subst file."""
    before = dict(tree)
    for change in parse(path):
        name = f"{folder}/{change.file}"
        if not change.needed(before.get(name, "")):
            continue
        text = tree.get(name, "")
        places = list(ctext.loosely("\n".join(change.old)).finditer(text))
        if len(places) != 1:
            raise BuildError(f"{path.relative_to(TOP)}:{change.line}: the text to replace is in "
                             f"{len(places)} places in {name}, expected 1")
        start, end = places[0].span()
        if not change.new and text[end] == "\n":
            start, end = len(text[:start].rstrip(" \t")), end + 1
            end += text[start - 2:start] + text[end:end + 1] == "\n\n\n"
        tree[name] = text[:start] + "\n".join(change.new).lstrip(" \t") + text[end:]
