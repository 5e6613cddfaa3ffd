# SPDX-License-Identifier: GPL-2.0
"""Build the kernel of live/, and have it run batches on the host's CPU."""

import dataclasses
import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import build, host, kernels, klog, source
from harness.guest import Guest

from .framework import DUMP, require
from .native import boot_uml

_KERNEL = "silicon"
# As in enum kp_exit.
_NO_HOOK, _CALL, _SWAP = range(3)
# ftrace has no sites in lib/, and arch/ is what UML has in place of hardware.
_UNHOOKED = ("lib/built-in.a", "lib/lib.a", "arch/um/kernel/built-in.a",
             "arch/um/os-Linux/built-in.a", "arch/um/drivers/built-in.a",
             "arch/x86/um/built-in.a")


@dataclasses.dataclass(frozen=True)
class Batch:
    """Rounds of a load. live/main.c lists the modes."""

    load: str
    mode: str
    cold: bool
    microseconds: int
    only: int = 0                   # the address of the one function to hook
    several: tuple[int, ...] = ()   # or of several; by default, all are

    def __str__(self) -> str:
        hooked = (self.only,) if self.only else self.several
        return " ".join(map(str, ("batch", self.load, self.mode,
                                  int(self.cold), self.microseconds, *hooked)))


@dataclasses.dataclass(frozen=True)
class Reading:
    """A function in a snapshot. Times are sums, in nanoseconds."""

    calls: int
    untimed: int
    total: int
    below: int
    above: int
    self: int

    def scaled(reading, factor: float) -> "Reading":
        times = (reading.total, reading.below, reading.above, reading.self)
        return Reading(reading.calls, reading.untimed,
                       *(round(factor * ns) for ns in times))


@dataclasses.dataclass
class Result:
    """What a batch found. Functions go by their addresses."""

    rounds: int = 0
    ns: int = 0
    late_rounds: int = 0    # the same two, of the second half
    late_ns: int = 0
    disturbed: int = 0      # 1 if the host kept interfering
    gauge: int = 0          # an unhooked round's time, just before and after
    functions: dict[int, Reading] = dataclasses.field(default_factory=dict)
    # The least depth at which each function was called.
    depths: dict[int, int] = dataclasses.field(default_factory=dict)
    # By root: the self times of all paths under it, or the stopwatch's time.
    roots: dict[int, int] = dataclasses.field(
        default_factory=lambda: defaultdict(int))
    root_calls: dict[int, int] = dataclasses.field(default_factory=dict)

    def at_speed(self, gauge: float) -> "Result":
        """Return it as it would be on a host whose gauge had read so."""
        factor = gauge / self.gauge
        return dataclasses.replace(
            self, ns=round(factor * self.ns),
            late_ns=round(factor * self.late_ns),
            functions={address: reading.scaled(factor)
                       for address, reading in self.functions.items()},
            roots=defaultdict(int, {root: round(factor * ns)
                                    for root, ns in self.roots.items()}))


def _call_exits() -> set[str]:
    """Return the functions that have the "call" exit on Debian's kernel."""
    def fill(directory: Path) -> None:
        with Guest(kernels.DEFAULT) as guest:
            guest.insmod(filter="*")
            dump = guest.read(DUMP)
        exits = defaultdict(set)
        for name, kind in re.findall(
                r"^function .*?\bname=(\S+) .*?\bexit=(\w+)", dump, re.M):
            exits[name].add(kind)
        names = [name for name in exits if exits[name] == {"call"}]
        require(names, 'no function has the "call" exit')
        (directory / "names").write_text(json.dumps(names))

    kernel = kernels.get(kernels.DEFAULT)
    directory = host.cached(host.CACHE / "call-exits" / kernel.identity, fill)
    return set(json.loads((directory / "names").read_text()))


def _functions(*files: Path) -> list[tuple[int, int, str]]:
    return [(int(address, 16), int(size, 16), name)
            for address, size, name in re.findall(
                r"^(\w+) (\w+) [tTW] (\S+)$", host.run(["nm", "-S", *files]),
                re.M)]


class Rig:
    """The kernel, built from the checkout as it is now."""

    def __init__(self) -> None:
        out = source.build(_KERNEL)
        work = build.workspace("bench-silicon")
        with host.locked(work), host.locked(out), \
                host.progress("Building the engine into UML"):
            build.sync(work / "src")
            (work / "Kbuild").write_text(
                "obj-y := src/tools/testing/bench/live/\n")
            source.make(_KERNEL, f"drivers-y={os.path.relpath(work, out)}/",
                        "linux")
            self._linux = Path(shutil.copy(out / "linux", work))
            unhooked = {name for _, _, name in
                        _functions(*(out / file for file in _UNHOOKED))}
        calls = _call_exits()
        functions = _functions(self._linux)
        self.names = {address: name for address, _, name in functions}
        self.hooked = 0
        # What each boot's calibration found, in nanoseconds.
        self.costs: dict[str, list[float]] = defaultdict(list)

        self._start = ""
        for address, size, name in sorted(functions):
            if self.names[address] == name:
                kind = _CALL if name in calls else _SWAP
                if name in unhooked or name.startswith("kp_"):
                    kind = _NO_HOOK
                self._start += f"function {address} {size} {kind} {name}\n"
        addresses = {name: address for address, _, name in functions}
        self._start += (f"start {addresses['net_rx_action']} "
                        f"{addresses['rcu_process_callbacks']}\n")

    def run(self, batches: list[Batch]) -> dict[Batch, Result]:
        """Boot, calibrate, and run the batches in their order."""
        with tempfile.TemporaryDirectory() as scratch:
            plan, output = Path(scratch, "plan"), Path(scratch, "results")
            plan.write_text(self._start +
                            "".join(f"{batch}\n" for batch in batches))
            output.touch()
            log = boot_uml(self._linux, "rootfstype=tmpfs", f"plan={plan}",
                           f"results={output}")
            lines = output.read_text().splitlines()
        require(lines[-1:] == ["done"] and not klog.problems(log, []),
                f"UML's log ends:\n{log[-3000:]}")
        return dict(zip(batches, self._parse(lines[:-1])))

    def _parse(self, lines: list[str]) -> list[Result]:
        results = [Result()]
        for kind, *words in map(str.split, lines):
            if kind == "cost":
                self.costs[words[0]].append(int(words[1]) / 1000)
                continue
            if kind == "again":
                results[-1] = Result()
                continue
            result, (first, *rest) = results[-1], map(int, words)
            if kind == "hooked":
                self.hooked = first
            elif kind == "function":
                result.functions[first] = Reading(*rest)
            elif kind == "path":
                root, depth, _, self_ns = rest
                result.depths[first] = min(depth,
                                           result.depths.get(first, depth))
                result.roots[root] += self_ns
            elif kind == "root":
                result.root_calls[first], result.roots[first] = rest
            else:
                result.rounds = first
                (result.ns, result.late_rounds, result.late_ns,
                 result.disturbed, result.gauge) = rest
                results.append(Result())
        return results[:-1]
