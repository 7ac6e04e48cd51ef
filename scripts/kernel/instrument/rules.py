# SPDX-License-Identifier: GPL-2.0
"""Turn a driver's stock source into the instrumented one."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from collections.abc import Container
from pathlib import Path

from . import TOP, BuildError, Tree, read, say, sites, subst, write_if_changed
from .kernel import Kernel

MACROS = TOP / "scripts/kernel/spatch-macros.h"
BLOCK = re.compile(r"(?ms)^/\* patch: (?!end )(\w+) \*/\n(.*?)^/\* patch: end \*/\n")


def read_own(path: Path, topics: Container[str] | None = None) -> str:
    """One of our files without its markers, and with only these topics' blocks if given."""
    text = BLOCK.sub(lambda block: block[2] if topics is None or block[1] in topics else "",
                     read(path))
    if "/* patch:" in text:
        raise BuildError(f"{path.relative_to(TOP)} has a patch marker without its partner")
    return text.rstrip("\n") + "\n"


def spatch(rules: str, name: str, text: str, cache: Path) -> str:
    key = "\0".join((rules, text, read(MACROS))).encode(errors="surrogateescape")
    cached = cache / hashlib.sha256(key).hexdigest()
    if cached.is_file():
        return read(cached)
    say("SPATCH", name)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        source = Path(scratch, Path(name).name)
        write_if_changed(source, text)
        write_if_changed(Path(scratch, "rules.cocci"), rules)
        run = subprocess.run(["spatch", "--very-quiet", "--no-show-diff", "--no-includes",
                              "--include-headers", "--macro-file", MACROS, "--in-place",
                              "--sp-file", "rules.cocci", source.name], cwd=scratch,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                             check=False)
        if run.returncode or "EXN:" in run.stdout:
            raise BuildError(f"spatch failed on the rules for {name}:\n{run.stdout}")
        source.rename(cached)
    return read(cached)


def tidy(stock: str, text: str) -> str:
    """Mend what spatch gets wrong in the layout of added lines."""
    known = set(stock.splitlines())
    lines = text.split("\n")
    for number, line in enumerate(lines[:-1]):
        if line not in known and '"' not in line:
            before_label = re.match(r"\w.*;$", line) and re.match(r" ?\w+:$", lines[number + 1])
            line = re.sub(r"^(\t+) {8}", "\\1\t", re.sub(r",(?=[\w&])", ", ", line))
            lines[number] = "\t" + line if before_label else line
    return "\n".join(lines)


def target_of(rule_file: Path, folder: str, tree: Tree) -> str:
    """verbs.cocci is for verbs.c, and xprt_rdma.h.cocci for xprt_rdma.h."""
    for suffix in ("", ".c", ".h"):
        if (name := f"{folder}/{rule_file.stem}{suffix}") in tree:
            return name
    for name in tree:
        if name.startswith("include/") and Path(name).name == rule_file.stem:
            return name
    raise BuildError(f"this kernel has no file for {rule_file.relative_to(TOP)}")


def apply_cocci(rules: str, name: str, tree: Tree, work: Path) -> None:
    tree[name] = tidy(tree[name], spatch(rules, name, tree[name], work / "spatch"))


def rule_files(folder: str) -> list[Path]:
    """In the order of application: fixes to the stock code come first."""
    return [path for pattern in ("fixes/*.subst", "*.cocci", "*.subst")
            for path in sorted((TOP / folder).glob(pattern))]


def backport(text: str, kernel: Kernel) -> str:
    """Our files use today's one-argument __assign_str(); older kernels want two."""
    def with_source(call: re.Match[str]) -> str:
        sources = re.findall(rf"__string\({call[1]},\s*(.*)\)", text[:call.start()])
        return f"__assign_str({call[1]}, {sources[-1]})" if sources else call[0]

    if "define __assign_str(dst, src)" in kernel.header("trace/stages/stage6_event_callback.h"):
        return re.sub(r"__assign_str\((\w+)\)", with_source, text)
    return text


def own_files(folder: str, kernel: Kernel, topics: Container[str] | None = None) -> Tree:
    paths = [*(TOP / "include").rglob("*.h"), *(TOP / folder).glob("*.[ch]"),
             *(TOP / folder).glob("Kbuild")]
    return {str(path.relative_to(TOP)): backport(read_own(path, topics), kernel)
            for path in paths}


def instrument(folder: str, stock: Tree, kernel: Kernel, work: Path) -> Tree:
    tree = dict(stock)
    for rule_file in rule_files(folder):
        if rule_file.suffix == ".subst":
            subst.apply(rule_file, folder, tree)
        else:
            apply_cocci(read_own(rule_file), target_of(rule_file, folder, tree), tree, work)
    ours = own_files(folder, kernel)
    if clashes := sorted(ours.keys() & stock.keys()):
        raise BuildError(f"this kernel already has {', '.join(clashes)}: is it instrumented?")
    tree |= ours
    shutil.rmtree(work / "rejected" / folder, ignore_errors=True)
    try:
        sites.check(folder, stock, tree, kernel.version)
    except BuildError as error:
        for name in stock:
            write_if_changed(work / "rejected" / name, tree[name])
        raise BuildError(f"{error}\nSee what they did in {work}/rejected/") from None
    return tree
