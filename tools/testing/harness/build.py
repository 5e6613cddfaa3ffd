# SPDX-License-Identifier: GPL-2.0
"""Build the checkout in the cache, leaving the checkout itself untouched."""

import dataclasses
import functools
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from . import cross, host
from .kernel import Kernel

MODULE = "prof_metrics"

# Kbuild's remarks on the host's tools, which say nothing about our code.
_WARNING = re.compile(r"warning: (?!the compiler differs|pahole version)",
                      re.I)


def workspace(name: str) -> Path:
    """Return a build directory of this checkout and $KP_BUILD_TAG alone."""
    key = host.digest(str(host.CHECKOUT), os.environ.get("KP_BUILD_TAG", ""))
    return host.CACHE / "build" / key / name


def sync(copy: Path) -> bool:
    """Update a copy of the checkout; say whether a build's input changed."""
    copy.mkdir(parents=True, exist_ok=True)
    changes = host.run([
        "rsync", "--recursive", "--links", "--perms", "--checksum",
        "--delete-after", "--out-format=%n", "--exclude=/.git",
        "--exclude=.*.d", "--filter=:- .gitignore",
        f"{host.CHECKOUT}/", copy])
    return any(not name.endswith((".py", ".rst", ".md", "/"))
               for name in changes.splitlines())


def kbuild(kernel: Kernel, directory: Path, *args: str) -> None:
    """Build the modules in directory; any warning is an error."""
    output = kernel.make(f"M={directory}", *args, "modules")
    if _WARNING.search(output):
        # Or the next, incremental build would hide objtool's warnings.
        kernel.make(f"M={directory}", "clean")
        raise host.HarnessError(f"warnings count as errors:\n{output}")


@functools.cache
def kprof(arch: str = "amd64") -> Path:
    """Build tools/kprof, by default for the host, and return the program."""
    host.require("build", "tools")
    copy = workspace("tools" if arch == "amd64" else f"tools-{arch}")
    with host.locked(copy):
        sync(copy)
        if arch == "amd64":
            host.run(["make", "-s", host.JOBS, "-C", copy / "tools/kprof"])
        else:
            cross.make(copy / "tools/kprof")
    return copy / "tools/kprof/kprof"


@dataclasses.dataclass
class Build:
    """All that a guest of one kernel gets from the checkout.

    A part that does not build is noted in failures and left out, so that
    it fails the tests that need it and no others.
    """

    kernel: Kernel
    failures: dict[str, str] = dataclasses.field(default_factory=dict)

    @property
    def directory(self) -> Path:
        return workspace(f"{self.kernel.name}-{self.kernel.identity}")

    @property
    def sources(self) -> Path:
        return self.directory / "src"

    @property
    def products(self) -> Path:
        """Holds modules/*.ko and bin/*."""
        return self.directory / "products"

    @property
    def symbols(self) -> Path:
        """Holds the modules unstripped, for kprof's --symbols.

        A guest's commands with host=True find it under the same path.
        """
        return self.directory / "symbols"

    def report(self) -> str:
        return "\n".join(f"{part} does not build for {self.kernel.name}: {why}"
                         for part, why in self.failures.items())

    def check(self) -> None:
        if self.failures:
            raise host.HarnessError(self.report())

    def copy_products(self, destination: Path) -> None:
        with host.locked(self.directory):
            shutil.copytree(self.products, destination)

    def modules(self, part: str, *args: str) -> None:
        """Build one directory of the checkout that has a Kbuild file."""
        directory = self.sources / part
        flags = "KCFLAGS=-Werror"
        if directory != self.sources:
            flags += f" -I{self.sources}/include"
            symbols = self.sources / "Module.symvers"
            if symbols.exists():
                args += (f"KBUILD_EXTRA_SYMBOLS={symbols}",)
                # Kbuild does not notice that those symbols' checksums changed.
                (directory / "Module.symvers").unlink(missing_ok=True)
        kbuild(self.kernel, directory, flags, *args)
        for line in (directory / "modules.order").read_text().split():
            module = (directory / line).with_suffix(".ko")
            host.run([f"{self.kernel.tool_prefix}strip", "--strip-debug",
                      "-o", self.products / "modules" / module.name, module])
            self.symbols.mkdir(exist_ok=True)
            (self.symbols / module.name).unlink(missing_ok=True)
            (self.symbols / module.name).symlink_to(module)

    def _program(self, part: str) -> None:
        source = self.sources / part
        program = self.directory / "programs" / source.stem
        program.parent.mkdir(exist_ok=True)
        newest = max(path.stat().st_mtime
                     for path in (source, *source.parent.glob("*.h")))
        if not program.exists() or program.stat().st_mtime < newest:
            self.kernel.compile_static(source, program)
        shutil.copy(program, self.products / "bin")

    def _kprof(self, part: str) -> None:
        shutil.copy(kprof(self.kernel.arch), self.products / "bin")

    def _parts(self) -> dict[str, Callable[[str], None]]:
        def find(pattern: str) -> list[Path]:
            return sorted(path.relative_to(self.sources)
                          for path in self.sources.glob(pattern))

        parts: dict[str, Callable[[str], None]] = {".": self.modules}
        for file in (find("tools/testing/fixture/**/Kbuild") +
                     find("examples/**/Kbuild")):
            parts[str(file.parent)] = self.modules
        for file in find("tools/testing/workload/*.c"):
            parts[str(file)] = self._program
        if find("tools/kprof/Makefile"):
            parts["tools/kprof"] = self._kprof
        return parts

    def _note(self, part: str, why: str) -> None:
        if MODULE in self.failures and "undefined!" in why:
            why = f"it needs {MODULE}"
        self.failures[MODULE if part == "." else part] = why

    def update(self) -> None:
        complete = self.directory / "complete"
        with host.locked(self.directory):
            if not sync(self.sources) and complete.exists():
                return
            complete.unlink(missing_ok=True)
            shutil.rmtree(self.products, ignore_errors=True)
            for kind in ("bin", "modules"):
                (self.products / kind).mkdir(parents=True)
            with host.progress(f"Building for {self.kernel.name}"):
                for part, make in self._parts().items():
                    try:
                        make(part)
                    except host.HarnessError as error:
                        self._note(part, str(error))
            if not self.failures:
                complete.touch()


@functools.cache
def get(kernel: Kernel) -> Build:
    """Build everything for kernel, once in each process."""
    build = Build(kernel)
    build.update()
    return build


def check(kernel: Kernel, parts: list[str], *args: str) -> None:
    """Build only the modules of the given directories."""
    build = Build(kernel)
    with host.locked(build.directory):
        sync(build.sources)
        (build.directory / "complete").unlink(missing_ok=True)
        (build.products / "modules").mkdir(parents=True, exist_ok=True)
        for part in parts:
            build.modules(part, *args)
