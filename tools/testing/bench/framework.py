# SPDX-License-Identifier: GPL-2.0
"""Parts of the benchmark, and the figures that they report.

Every file of this package is imported, so a part needs no listing:

    @part("sync", kernels=("6.1", "6.12"))
    def sync(bench: Bench) -> None:
        '''One line for --list.'''
        with bench.guest() as guest:
            cost = numbers(guest.run("...").stdout)["ns"]
        bench.figure("one sync", cost, Unit.INSTRUCTIONS, at_most=400)
"""

import contextlib
import dataclasses
import enum
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from harness.guest import Guest, Machine
from harness.host import HarnessError

SYSFS = "/sys/kernel/prof_metrics"
METRICS = "/proc/net/prof_metrics"
DUMP = "/proc/net/prof_dump"

HOST = "host"       # the "kernel" of a part that runs on the real CPU


class Unit(enum.Enum):
    """Each says which clock it comes from, if any."""

    INSTRUCTIONS = "instructions (emulated)"
    TIMES = "times (emulated)"
    PERCENT = "% (emulated)"
    NANOSECONDS = "ns (real time)"
    MILLISECONDS = "ms (real time)"
    SECONDS = "s (real time)"
    REAL_TIMES = "times (real time)"
    REAL_PERCENT = "% (real time)"
    MIB = "MiB"
    RATIO = "times"
    COUNT = "(count)"


class BenchError(HarnessError):
    """A measurement that cannot be trusted."""


def require(condition: object, problem: str) -> None:
    """Refuse to report a figure whose run did not do what it should."""
    if not condition:
        raise BenchError(problem)


def numbers(text: str) -> dict[str, int]:
    """Read "name value" lines, as the workloads and prof_metrics print."""
    return {name: int(value) for name, value in
            re.findall(r"^([\w.]+) +(-?\d+)(?: .*)?$", text, re.M)}


def _digits(value: float) -> str:
    if abs(value) >= 100 or value == round(value):
        return f"{round(value):,}"
    return f"{value:.4g}"


@dataclasses.dataclass(frozen=True)
class Figure:
    part: str
    kernel: str
    name: str
    value: float
    unit: Unit
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        return ", ".join(f"{words} {_digits(bound)}"
                         for words, bound in bounds if bound is not None)

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and \
            (self.at_least is None or self.value >= self.at_least)

    def __str__(self) -> str:
        line = f"  {self.name:<52} {_digits(self.value):>14} {self.unit.value}"
        if self.target:
            line += f"; {self.target}: {'met' if self.met else 'MISSED'}"
        return line


@dataclasses.dataclass
class Bench:
    """One part's run on one kernel."""

    part: str
    kernel: str
    options: Mapping[str, str]
    figures: list[Figure] = dataclasses.field(default_factory=list)

    def choices(self, option: str, known: Sequence[str]) -> list[str]:
        """Return those of known that an option lists; by default, all."""
        chosen = self.options.get(option, ",".join(known)).split(",")
        for word in chosen:
            require(word in known,
                    f"{option} has no {word!r}; there are: {', '.join(known)}")
        return [word for word in known if word in chosen]

    @contextlib.contextmanager
    def guest(self, machine: Machine = Machine()) -> Iterator[Guest]:
        """Start a guest. A fault in its log fails the part."""
        with Guest(self.kernel, machine) as guest:
            yield guest
            guest.check_log()

    def figure(self, name: str, value: float, unit: Unit,
               at_most: float | None = None,
               at_least: float | None = None) -> None:
        """Print a figure. One outside its bounds fails the run."""
        figure = Figure(self.part, self.kernel, name, value, unit, at_most,
                        at_least)
        self.figures.append(figure)
        print(figure, flush=True)

    def note(self, text: str) -> None:
        print(f"  ({text})", flush=True)


Run = Callable[[Bench], None]


@dataclasses.dataclass(frozen=True)
class Part:
    name: str
    run: Run
    kernels: tuple[str, ...]    # those that it runs on by default
    options: Mapping[str, str]  # what --option can set, with a line of help

    @property
    def summary(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]


PARTS: dict[str, Part] = {}


def part(name: str, kernels: tuple[str, ...] = ("6.12",),
         options: Mapping[str, str] | None = None) -> Callable[[Run], Run]:
    """Register a function, to be called once for each kernel."""
    def register(run: Run) -> Run:
        if name in PARTS:
            raise ValueError(f"two parts are called {name}")
        PARTS[name] = Part(name, run, kernels, options or {})
        return run

    return register
