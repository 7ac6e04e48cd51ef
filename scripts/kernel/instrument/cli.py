# SPDX-License-Identifier: GPL-2.0
"""What the commands that work on one kernel have in common."""

import argparse
import fcntl
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import BuildError, Tree, all_drivers, driver_name, find_drivers
from .kernel import Kernel, find_source, stock_files, stock_headers


@dataclass
class Job:
    options: argparse.Namespace
    kernel: Kernel
    work: Path
    source: Path
    stock: dict[str, Tree]  # by driver folder


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("drivers", nargs="*", metavar="DRIVER",
        help=f"any of {', '.join(map(driver_name, all_drivers()))} (default: all)")
    add("--kdir", type=Path, default=Path(f"/lib/modules/{os.uname().release}/build"),
        help="the kernel's headers or build tree (default: the running kernel's)")
    add("--ksrc", type=Path, help="its source tree or tarball (default: KDIR if that is "
        "a source tree, else linux-source-X.Y.tar.xz beside it)")
    add("--build", type=Path, default=Path("build"), metavar="DIR",
        help="work in DIR/kernel/RELEASE (default: build)")
    add("--output", type=Path, metavar="DIR", help="where the results go (default: under BUILD)")
    add("--cache", type=Path, metavar="DIR",
        help="where unpacked sources are kept (default: BUILD/kernel/sources)")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    return parser


def run(parser: argparse.ArgumentParser, action: Callable[[Job], None]) -> None:
    options = parser.parse_args()
    try:
        folders = find_drivers(options.drivers)
        kernel = Kernel(options.kdir)
        work = options.build.resolve() / "kernel" / kernel.release
        source = find_source(kernel, options.ksrc, options.cache or work.parent / "sources",
                             folders)
        work.mkdir(parents=True, exist_ok=True)
        with open(work / ".lock", "w", encoding="ascii") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            action(Job(options, kernel, work, source,
                       {folder: stock_files(source, folder) | stock_headers(kernel, folder)
                        for folder in folders}))
    except (BuildError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")
