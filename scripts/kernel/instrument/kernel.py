# SPDX-License-Identifier: GPL-2.0
"""A kernel's headers, and the driver source that belongs to them."""

import fcntl
import gzip
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import TOP, BuildError, Tree, all_drivers, read, say

Version = tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


class Kernel:
    """What kbuild calls KDIR: a headers package, or a built kernel tree."""

    def __init__(self, kdir: Path) -> None:
        self.kdir = kdir.expanduser().resolve()
        release = self._find("include/generated/utsrelease.h", r'UTS_RELEASE "(.+)"')
        version = self._find("include/generated/autoconf.h", r"Linux/\S+ (\d+\.\d+\.\d+)")
        if not release or not version:
            raise BuildError(f"{kdir} holds neither kernel headers nor a built kernel: "
                             "include/generated/ does not give its version")
        self.release = release
        self.version: Version = tuple(map(int, version.split(".")))
        self.package = self._find("include/generated/package.h", r'" Debian (\S+)"')

    def _find(self, name: str, pattern: str) -> str | None:
        path = self.kdir / name
        found = re.search(pattern, read(path)) if path.is_file() else None
        return found[1] if found else None

    def option(self, name: str) -> str | None:
        return self._find("include/config/auto.conf", rf"(?m)^{name}=(.*)")

    def header(self, name: str) -> str:
        """The text of include/NAME, or nothing if this kernel lacks it."""
        # Split trees have a Makefile that only includes the real one.
        common = self._find("Makefile", r"(?m)^include (/\S+)/Makefile$")
        for root in (self.kdir, self.kdir / "source", Path(common or self.kdir)):
            if (root / "include" / name).is_file():
                return read(root / "include" / name)
        return ""

    def default_source(self) -> Path:
        for root in (self.kdir, self.kdir / "source"):
            if any(any((root / folder).glob("*.c")) for folder in all_drivers()) \
                    and (root / "MAINTAINERS").is_file():
                return root
        return self.kdir.parent / f"linux-source-{dotted(self.version[:2])}.tar.xz"


def source_version(root: Path) -> Version:
    makefile = read(root / "Makefile") if (root / "Makefile").is_file() else ""
    parts = re.findall(r"(?m)^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$", makefile)
    if len(parts) != 3:
        raise BuildError(f"{root} is not a kernel source tree: no Makefile gives its version")
    return tuple(map(int, parts))


def package_version(tarball: Path) -> str | None:
    """The version of the Debian package that the tarball came in, if any."""
    package = tarball.name.partition(".tar")[0]
    changelog = tarball.parent.parent / "share/doc" / package / "changelog.Debian.gz"
    if changelog.is_file():
        with gzip.open(changelog, "rt", errors="replace") as lines:
            found = re.match(r"\S+ \((\S+)\)", lines.readline())
        return found[1] if found else None
    if tarball.parent == Path("/usr/src") and shutil.which("dpkg-query"):
        return subprocess.run(["dpkg-query", "-Wf", "${Version}", package],
                              capture_output=True, text=True, check=False).stdout or None
    return None


def mismatch(kernel: Kernel, source: Path, have: str, want: str) -> BuildError:
    return BuildError(f"source and headers differ in version: {source} is {have}, but "
                      f"{kernel.kdir} is {want}.\nA module built from them could undo driver "
                      f"fixes. Get the source of {want}, and name it with KSRC=.")


def wanted(folders: list[str]) -> list[str]:
    return ["MAINTAINERS", "Makefile", *folders]


def complete(root: Path, folders: list[str]) -> bool:
    return all((root / name).exists() for name in wanted(folders))


def extract(tarball: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target.parent / ".lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if complete(target, all_drivers()):
            return
        say("UNPACK", tarball)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            root = Path(scratch, "linux")
            root.mkdir()
            members = [f"*/{name}" for name in wanted(all_drivers())]
            if subprocess.run(["tar", "-xf", tarball, "-C", root, "--strip-components=1",
                               "--no-same-owner", "--wildcards", "--no-wildcards-match-slash",
                               *members], check=False).returncode:
                raise BuildError(f"cannot unpack the drivers from {tarball}")
            shutil.rmtree(target, ignore_errors=True)
            root.rename(target)


def unpacked(kernel: Kernel, tarball: Path, cache: Path) -> Path:
    if not tarball.is_file():
        raise BuildError(f"no kernel source at {tarball}. Install the package linux-source-"
                         f"{dotted(kernel.version[:2])}, or name a tree or tarball with KSRC=.")
    package = package_version(tarball)
    if package and kernel.package and package != kernel.package:
        raise mismatch(kernel, tarball, package, kernel.package)
    status = tarball.stat()
    target = cache / (package or f"{tarball.name}-{status.st_size}-{status.st_mtime_ns}")
    extract(tarball, target)
    return target


def find_source(kernel: Kernel, ksrc: Path | None, cache: Path, folders: list[str]) -> Path:
    """The root of a tree with the drivers of exactly this kernel."""
    # linux-source upgrades in place, so the cache may be all that is left
    # of an older kernel's source.
    if not ksrc and kernel.package and complete(cache / kernel.package, folders):
        ksrc = cache / kernel.package
    ksrc = (ksrc or kernel.default_source()).expanduser().resolve()
    root = ksrc if ksrc.is_dir() else unpacked(kernel, ksrc, cache)
    version = source_version(root)
    if version != kernel.version:
        raise mismatch(kernel, ksrc, dotted(version), dotted(kernel.version))
    return root


def stock_files(root: Path, folder: str) -> Tree:
    """A driver's source, without what an earlier build in the tree left."""
    files = {f"{folder}/{path.name}": read(path) for path in sorted((root / folder).glob("*"))
             if path.name == "Makefile"
             or path.suffix in (".c", ".h") and not path.name.endswith(".mod.c")}
    if f"{folder}/Makefile" not in files or len(files) == 1:
        raise BuildError(f"{root} has no source in {folder}")
    return files


def stock_headers(kernel: Kernel, folder: str) -> Tree:
    """The kernel's headers, outside the driver's folder, that the driver has rules for."""
    listing = TOP / folder / "headers"
    headers = {f"include/{name}": kernel.header(name)
               for name in (read(listing).split() if listing.is_file() else [])}
    for name, text in headers.items():
        if not text:
            raise BuildError(f"{kernel.kdir} lacks {name}")
    return headers
