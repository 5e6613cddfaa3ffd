# SPDX-License-Identifier: GPL-2.0
"""A kernel that is ready to build modules for and to boot."""

import dataclasses
import functools
import re
from pathlib import Path

from . import host


@dataclasses.dataclass(frozen=True)
class Kernel:
    name: str                       # as given on the command line
    arch: str                       # Debian's name: amd64 or arm64
    image: Path
    headers: Path                   # what "make -C" takes
    modules: Path                   # what the guest has in /lib/modules
    wrapper: tuple[str, ...] = ()   # runs a command beside its compiler
    compiler: tuple[str, ...] = ()  # make's arguments that choose the compiler

    @property
    def tool_prefix(self) -> str:
        return "aarch64-linux-gnu-" if self.arch == "arm64" else ""

    @functools.cached_property
    def config(self) -> dict[str, str]:
        """The options that are set, without their CONFIG_ prefix."""
        text = (self.headers / ".config").read_text()
        return dict(re.findall(r"^CONFIG_(\w+)=(.*)$", text, re.M))

    @functools.cached_property
    def release(self) -> str:
        """What "uname -r" prints."""
        return next(self.modules.glob("*/modules.dep")).parent.name

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.release)[:3]))

    @property
    def identity(self) -> str:
        """A name that changes whenever the kernel does."""
        return host.digest(str(self.image), str(self.image.stat().st_mtime))

    def offers(self, backend: str | None) -> bool:
        """Say whether it has what a back end needs; None is "auto"."""
        option = {"fprobe": "FPROBE", "kretprobe": "KRETPROBES",
                  "ftrace": "DYNAMIC_FTRACE_WITH_" +
                  ("CALL_OPS" if self.arch == "arm64" else "ARGS")}
        return backend not in option or option[backend] in self.config

    def make(self, *args: str) -> str:
        """Run Kbuild, and return what it prints."""
        return host.run([*self.wrapper, "make", "-s", host.JOBS, "-C",
                         self.headers, f"CROSS_COMPILE={self.tool_prefix}",
                         *self.compiler, *args])

    def compile_static(self, source: Path, program: Path) -> None:
        """Build a one-file program that runs in this kernel's guest."""
        host.run([f"{self.tool_prefix}gcc", "-static", "-pthread", "-O2",
                  "-s", "-Wall", "-Wextra", "-Werror", "-o", program, source])
