# SPDX-License-Identifier: GPL-2.0
"""Run kbuild on a tree of drivers, as external modules."""

import difflib
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import BuildError, Tree, all_drivers, driver_name, only_module, read, say, write_if_changed
from .kernel import Kernel


class Build:
    def __init__(self, kernel: Kernel, work: Path, folders: list[str], tree: Tree,
                 in_tree: bool = False) -> None:
        self.kernel, self.work, self.folders, self.tree = kernel, work, folders, tree
        # Every driver, so that another choice of drivers compiles nothing again.
        self.includes = [] if in_tree else all_drivers()

    def _lay_out(self) -> None:
        includes = " ".join(f"-I$(src)/{folder}" for folder in self.includes)
        # Our include/ goes first, since it may hold a changed copy of a kernel header.
        write_if_changed(self.work / "Kbuild",
                         f"LINUXINCLUDE := -I{self.work}/include $(LINUXINCLUDE)\n"
                         f"subdir-ccflags-y := {includes}\n"
                         + "".join(f"obj-m += {folder}/\n" for folder in self.folders))
        for name, text in self.tree.items():
            write_if_changed(self.work / name, text)
        for folder in ("include", *self.folders):
            for path in (self.work / folder).rglob("*"):
                is_source = path.suffix in (".c", ".h") or path.name == "Kbuild"
                if is_source and not path.name.endswith(".mod.c") \
                        and str(path.relative_to(self.work)) not in self.tree:
                    path.unlink()

    def _options(self) -> list[str]:
        """Turn on our drivers, even if the kernel has them off, and their neighbours off."""
        options = []
        for folder in self.folders:
            only = only_module(folder)
            for name, module in re.findall(r"obj-\$\((CONFIG_\w+)\)\s*[+:]=\s*([\w-]+)",
                                           self.tree[f"{folder}/Makefile"]):
                if only and module != only:
                    options.append(f"{name}=")
                    continue
                if self.kernel.option(name) == "y":
                    raise BuildError(f"{self.kernel.release} has {name}=y: "
                                     "a module cannot replace a driver that is built in")
                # Such a module needs the core beside it, which is the kernel's to provide.
                if only and not self.kernel.option(name):
                    raise BuildError(f"{self.kernel.release} lacks {name}=m, so there is no "
                                     f"{only} to replace. Leave it out with DRIVERS=.")
                options.append(f"{name}=m")
        return options

    def _make(self, arguments: list[str]) -> str:
        environment = {key: value for key, value in os.environ.items()
                       if key not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "KERNELRELEASE")}
        run = subprocess.run(["make", "-s", "-C", self.kernel.kdir, f"M={self.work}",
                              *self._options(), *arguments, "modules"],
                             env=environment | {"LC_ALL": "C"}, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
        if run.returncode:
            raise BuildError(f"kbuild failed for {self.kernel.release}:\n{run.stdout}")
        if re.search(r"WARNING: modpost|^WARNING: .*(Module\.symvers|undefined)", run.stdout, re.M):
            # Otherwise the next run would skip modpost, and pass.
            (self.work / "Module.symvers").unlink(missing_ok=True)
            raise BuildError(f"modpost warned, so the modules may not load:\n{run.stdout}")
        return re.sub(r"(?m)^Skipping BTF generation.*\n", "", run.stdout)

    def modules(self) -> list[Path]:
        return [(self.work / line).with_suffix(".ko")
                for line in read(self.work / "modules.order").split()]

    def compile(self, jobs: int, arguments: list[str]) -> None:
        self._lay_out()
        inputs = (sorted(self.tree.items()), arguments, self.kernel.kdir,
                  (self.kernel.kdir / "include/generated/autoconf.h").stat().st_mtime_ns,
                  [path.stat().st_mtime_ns for path in self.kernel.kdir.glob("Module.symvers")])
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
        stamp = self.work / ".built"
        if stamp.is_file() and read(stamp) == digest and all(map(Path.is_file, self.modules())):
            return
        stamp.unlink(missing_ok=True)
        say("KBUILD", f"{self.kernel.release}, {self.work.name}: "
            + " ".join(driver_name(folder) for folder in self.folders))
        print(self._make([f"-j{jobs}", *arguments]), end="")
        write_if_changed(stamp, digest)

    def _add_btf(self, module: Path, images: Path | None) -> None:
        """kbuild does this only if the headers come with a vmlinux, which older ones lack."""
        release = self.kernel.release
        if not self.kernel.option("CONFIG_DEBUG_INFO_BTF_MODULES") \
                or (self.kernel.kdir / "vmlinux").is_file():
            return
        base = images / f"vmlinux-{release}" if images else Path("/sys/kernel/btf/vmlinux")
        if (images or release == os.uname().release) and base.is_file() and shutil.which("pahole"):
            subprocess.run(["pahole", "-J", "--btf_gen_floats", "--btf_base", base, module],
                           check=True)
        else:
            say("NO BTF", f"that takes pahole, and {release} running or --vmlinux-dir")

    def install(self, output: Path, images: Path | None = None) -> list[Path]:
        """Copy the modules out, with BTF in place of their debug information."""
        output.mkdir(parents=True, exist_ok=True)
        for module in self.modules():
            target = output / module.name
            if not target.is_file() or target.stat().st_mtime_ns != module.stat().st_mtime_ns:
                say("MODULE", os.path.relpath(target))
                partial = target.with_suffix(".partial")
                shutil.copyfile(module, partial)
                self._add_btf(partial, images)
                subprocess.run([os.environ.get("CROSS_COMPILE", "") + "strip", "--strip-debug",
                                partial], check=True)
                os.utime(partial, ns=(module.stat().st_atime_ns, module.stat().st_mtime_ns))
                partial.rename(target)
        return [output / module.name for module in self.modules()]

    def sparse(self, stock: Tree, jobs: int, arguments: list[str], every_file: bool = True) -> None:
        """Compile, and fail on what sparse says of our files and of the lines that we add."""
        def is_ours(name: str, line: int) -> bool:
            if name not in stock:
                return name in self.tree
            matcher = difflib.SequenceMatcher(None, stock[name].splitlines(),
                                              self.tree[name].splitlines())
            return not any(block.b < line <= block.b + block.size
                           for block in matcher.get_matching_blocks())

        say("SPARSE", self.kernel.release)
        self._lay_out()
        output = self._make([f"-j{jobs}", "C=2" if every_file else "C=1", *arguments])
        if re.search(r"sparse.*(not available|not up to date)", output):
            raise BuildError(f"kbuild did not run sparse:\n{output}")
        found = {match[0] for match in
                 re.finditer(r"(?m)^(\S+?):(\d+):\d+: (?:warning|error): .*", output)
                 if is_ours(os.path.relpath(self.work / match[1], self.work), int(match[2]))}
        if found:
            raise BuildError("sparse found:\n" + "\n".join(sorted(found)))
