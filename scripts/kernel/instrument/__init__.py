# SPDX-License-Identifier: GPL-2.0
"""Add the project's tracepoints to a kernel's own drivers, and build them."""

from pathlib import Path

TOP = Path(__file__).resolve().parents[3]

# A source tree, or part of one: path from its root -> content.
Tree = dict[str, str]


class BuildError(Exception):
    """A failure whose message tells the user what is wrong."""


def say(action: str, subject: object) -> None:
    print(f"  {action:<8}{subject}", flush=True)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")


def write_if_changed(path: Path, text: str) -> None:
    """Leave the time of an unchanged file alone, so that kbuild skips it."""
    if path.is_file() and read(path) == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")


def all_drivers() -> list[str]:
    """A driver is a folder with a site manifest, at its path in the kernel."""
    return sorted(str(manifest.parent.relative_to(TOP))
                  for top in ("drivers", "net") for manifest in (TOP / top).rglob("sites"))


def only_module(folder: str) -> str | None:
    """The one module to build, where the kernel's folder holds other drivers too."""
    path = TOP / folder / "module"
    return read(path).strip() if path.is_file() else None


def driver_name(folder: str) -> str:
    return only_module(folder) or Path(folder).name


def find_drivers(names: list[str]) -> list[str]:
    known = {driver_name(folder): folder for folder in all_drivers()}
    for name in names:
        if name not in known:
            raise BuildError(f"no driver is called '{name}'; there are: {', '.join(known)}")
    return sorted({known[name] for name in names} if names else known.values())
