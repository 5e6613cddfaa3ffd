# SPDX-License-Identifier: GPL-2.0
"""Real time on the host's CPU, for what instruction counts hide.

The programs are in real/. Both run in user mode, so neither can time CLI
and STI, nor the return thunks that a kernel may patch in.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import build, host, klog, source

from .framework import HOST, Bench, Unit, numbers, part, require

_SOURCES = "tools/testing/bench/real"
_TIMEOUT = 300
_SHM = "/dev/shm"

_PATHS = {
    "call": 'trampoline.S, "call" exit',
    "swap": 'trampoline.S, "swap" exit',
    "fast": "profile/fast.h",
    "clockless": "profile/fast.h without the clock",
    "slow": "profile/stack.c",
}
_SHAPES = {
    "entry": "no exit hook, every return predicted",
    "call": '"call"',
    "swap": '"swap"',
    "call_jmp": '"call" by indirect jump',
    "swap_jmp": '"swap" by indirect jump',
}
_EXTRAS = {"bare": "", "flags": " + flags", "clock": " + flags + clock"}


def note_cpu(bench: Bench) -> None:
    fields = dict(re.findall(r"^(.*?)\s*: (.*)$",
                             Path("/proc/cpuinfo").read_text(), re.M))
    bench.note(f"{fields['model name']}, family {fields['cpu family']}, "
               f"model {fields['model']}")


def _link_uml(work: Path) -> Path:
    out = source.build("uml")
    build.sync(work / "src")
    (work / "Kbuild").write_text(f"obj-y := src/{_SOURCES}/\n")
    with host.locked(out), host.progress("Building the core for UML"):
        source.make("uml", f"drivers-y={os.path.relpath(work, out)}/", "linux")
        return Path(shutil.copy(out / "linux", work))


def boot_uml(linux: Path, *arguments: str) -> str:
    """Return the log of a kernel that halts by itself."""
    # Its memory is a file there, which on a disk would be written back.
    in_memory = os.path.isdir(_SHM) and \
        not os.statvfs(_SHM).f_flag & os.ST_NOEXEC
    with tempfile.TemporaryDirectory(dir=_SHM if in_memory else None) \
            as scratch:
        log = Path(scratch, "log")
        with log.open("w") as output:
            uml = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", linux, "mem=256M",
                 "console=tty", f"uml_dir={scratch}", *arguments],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                env={**os.environ, "TMPDIR": scratch}, start_new_session=True)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                uml.wait(_TIMEOUT)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(uml.pid, signal.SIGKILL)
            uml.wait()
        return log.read_text(errors="replace")


@part("core", (HOST,))
def core(bench: Bench) -> None:
    """Entry and exit in UML, on two hot nodes and over 20,000."""
    work = build.workspace("bench-uml")
    with host.locked(work):
        # KUnit, which has no suites to run here, halts it after the boot.
        log = boot_uml(_link_uml(work), "kunit.enable=1",
                       "kunit_shutdown=halt")
    lines = "\n".join(re.findall(r"bench: ([^\r\n]*)", log))
    ps = numbers(lines)
    require("swap_spread" in ps and "failed" not in lines and
            not klog.problems(log, []), f"UML's log ends:\n{log[-3000:]}")
    note_cpu(bench)
    for path, name in _PATHS.items():
        for spread, nodes in (("hot", "hot"),
                              ("spread", f"{ps['nodes']:,} nodes")):
            # Only the trampoline is timed around real calls.
            plain = ps[f"plain_{spread}"] if path in ("call", "swap") else 0
            bench.figure(f"{name}, {nodes}",
                         (ps[f"{path}_{spread}"] - plain) / 1000,
                         Unit.NANOSECONDS)


@part("shapes", (HOST,))
def shapes(bench: Bench) -> None:
    """What a trampoline's jumps, flags and clock add to a call."""
    sources = host.CHECKOUT / _SOURCES
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "shapes")
        host.run(["gcc", "-O2", "-fno-inline", "-Wall", "-Wextra", "-Werror",
                  "-o", program, sources / "shapes.c", sources / "shapes.S"])
        ps = numbers(host.run([program]))
    note_cpu(bench)
    for shape, name in _SHAPES.items():
        for extra, words in _EXTRAS.items():
            bench.figure(name + words,
                         (ps[f"{shape}_{extra}"] - ps["plain"]) / 1000,
                         Unit.NANOSECONDS)
