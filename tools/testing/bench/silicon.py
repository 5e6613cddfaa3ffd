# SPDX-License-Identifier: GPL-2.0
"""How true the reported times are on the host's CPU, with everything hooked.

The module's own trampoline, engine, calibration and snapshots profile User
Mode Linux. A function's truth is its time when it alone is hooked, and a
root's is its time with no hook at all. A survey picks the functions before
any error is known: all that a load calls in at least every other round, and
that take _LEAST_NS or more alone. Shorter ones have no truth to speak of, as
a clock read takes a third of that.

The mode "narrow" is timing=all with only those functions hooked. It shows
whether a calibration that suits a wide filter takes too much out elsewhere.

Each boot calibrates anew and runs every batch once, in a new order. A
function's figure is the median of the boots. A shared host can halve its
speed from one batch to the next. So the load also runs unhooked just before
and after each batch, whose times are scaled to the usual speed of that.
"""

import dataclasses
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import median

from .framework import HOST, Bench, Unit, part, require
from .native import note_cpu
from .rig import Batch, Reading, Result, Rig

_LOADS = ("files", "tcp", "pipes", "pages")
_MODES = ("rotate", "off", "all", "narrow")
_CACHES = ("hot", "cold")
_BOOTS = 7
_LEAST_NS = 50
_LEAST_FUNCTIONS = 30

# The length of a batch in microseconds, hot and cold.
_SURVEY = 500
_ALONE = (2000, 5000)
_REFERENCE = (10_000, 20_000)
_RECORDING = (60_000, 100_000)
# Rotation times many calls at first, and fewer once it knows the functions.
_LONG_RECORDING = (300_000, 500_000)

_OPTIONS = {
    "modes": f"some of {','.join(_MODES)}",
    "loads": f"some of {','.join(_LOADS)}",
    "caches": "hot or cold",
    "boots": f"in place of {_BOOTS}",
    "table": "print each function and root",
}

# The kernel calls these by itself too, so their number is not known.
_NOT_ONLY_ROOTS = ("getname_kernel", "net_rx_action", "rcu_process_callbacks")

_COSTS = {"call": "a timed call", "inner": "of that, inside the call",
          "counted": "a counted call"}

# The most that a figure may be, by mode and cache.
_MEDIAN_ERROR = {("rotate", "hot"): 10, ("rotate", "cold"): 20,
                 ("all", "hot"): 45}
_NINTH_DECILE = {("rotate", "hot"): 30, ("rotate", "cold"): 50}
_ROOT_ERROR = {("rotate", "hot"): 15}
_RANGE_WIDTH = {("rotate", "hot"): 50}
_SLOWDOWN = {"rotate": 1.5, "off": 1.3}

# By load: the addresses of the functions to compare, with their depths.
Chosen = dict[str, dict[int, int]]


@dataclasses.dataclass
class Row:
    """One function under one load: its truth, and each boot's reading."""

    load: str
    name: str
    depth: int
    truth: float
    readings: list[Reading]

    def typical(self, figure: Callable[[Reading], int]) -> float:
        """Return the median of a figure, for one call."""
        return median(figure(each) / each.calls for each in self.readings)

    @property
    def total(self) -> float:
        return self.typical(lambda each: each.total)

    @property
    def low(self) -> float:
        return self.typical(lambda each: each.total - each.below)

    @property
    def high(self) -> float:
        return self.typical(lambda each: each.total + each.above)

    @property
    def error(self) -> float:
        return _error(self.total, self.truth)

    def __str__(self) -> str:
        calls = median(each.calls for each in self.readings)
        timed = median(each.calls - each.untimed for each in self.readings)
        return (f"    {self.load:<6}{self.name[:30]:<31}{self.depth:>5}"
                f"{self.truth:>7.0f}{self.total:>8.0f}{self.error:>+7.0f}%"
                f"{self.low:>7.0f}{self.high:>7.0f}"
                f"{' ' if self.low <= self.truth <= self.high else '!'}"
                f"{calls:>8.0f}{timed:>8.0f}"
                f"{self.typical(lambda each: each.self):>7.0f}")


_HEADING = (f"    {'load':<6}{'function (ns a call)':<31}depth  truth reading"
            "   error    low   high    calls   timed   self")


def _error(reading: float, truth: float) -> float:
    return 100 * (reading / max(truth, 1) - 1)


def _ninth_decile(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(0.9 * len(ordered)) - 1]


def _share(facts: list[bool]) -> float:
    return 100 * sum(facts) / len(facts)


def _batch(chosen: Chosen, load: str, mode: str, cache: str,
           only: int = 0) -> Batch:
    cold = cache == "cold"
    if mode == "narrow":
        return Batch(load, "all", cold, _REFERENCE[cold],
                     several=tuple(chosen[load]))
    if mode == "settled":
        return Batch(load, "rotate", cold, _LONG_RECORDING[cold])
    lengths = _ALONE if only else _RECORDING if mode in _MODES else _REFERENCE
    return Batch(load, mode, cold, lengths[cold], only)


def _survey(rig: Rig, loads: list[str]) -> Chosen:
    trees = {batch.load: result for batch, result in rig.run(
        [Batch(load, "all", False, 20 * _SURVEY) for load in loads]).items()}
    batches = [Batch(load, "all", False, _SURVEY, address)
               for load, tree in trees.items()
               for address, reading in tree.functions.items()
               if 2 * reading.calls >= tree.rounds]
    # An interruption by the host can make any function look long, once.
    for _ in range(3):
        batches = [batch for batch, result in rig.run(batches).items()
                   if (alone := result.functions.get(batch.only)) and
                   alone.total >= _LEAST_NS * alone.calls]
    chosen: Chosen = {load: {} for load in loads}
    for batch in batches:
        chosen[batch.load][batch.only] = trees[batch.load].depths[batch.only]
    return chosen


@dataclasses.dataclass
class Study:
    """The results of all boots, and the figures that follow from them."""

    bench: Bench
    names: dict[int, str]
    chosen: Chosen
    boots: list[dict[Batch, Result]]

    def results(self, load: str, mode: str, cache: str,
                only: int = 0) -> list[Result]:
        batch = _batch(self.chosen, load, mode, cache, only)
        return [boot[batch] for boot in self.boots]

    def round_ns(self, load: str, mode: str, cache: str) -> float:
        return median(result.ns / result.rounds
                      for result in self.results(load, mode, cache))

    def readings(self, address: int, results: list[Result]) -> list[Reading]:
        require(all(address in result.functions for result in results),
                f"a batch has no call of {self.names[address]}")
        return [result.functions[address] for result in results]

    def rows(self, mode: str, cache: str) -> list[Row]:
        rows = []
        for load, depths in self.chosen.items():
            for address, depth in depths.items():
                alone = self.readings(
                    address, self.results(load, "all", cache, address))
                rows.append(Row(
                    load, self.names[address], depth,
                    median(each.total / each.calls for each in alone),
                    self.readings(address, self.results(load, mode, cache))))
        return sorted(rows, key=lambda row: (row.load, -row.truth))

    def check_counts(self, mode: str, cache: str) -> None:
        """A root that a round calls N times must have that many, exactly."""
        for load, depths in self.chosen.items():
            bare = self.results(load, "roots", cache)[0]
            for root in bare.root_calls.keys() & depths.keys():
                if self.names[root] in _NOT_ONLY_ROOTS:
                    continue
                for result in self.results(load, mode, cache):
                    calls = self.readings(root, [result])[0].calls
                    made = bare.root_calls[root] // bare.rounds * result.rounds
                    require(calls == made, f"{mode} counted {calls} calls of "
                            f"{self.names[root]}, of {made}")

    def report_slowdown(self, mode: str, cache: str, calls: float) -> None:
        """calls is the number in one round of each load, added up."""
        label = "two clock reads" if mode == "floor" else mode
        bare, hooked = ({load: self.round_ns(load, each, cache)
                         for load in self.chosen} for each in ("bare", mode))
        self.bench.figure(f"{label}, {cache}: slowdown",
                          sum(hooked.values()) / sum(bare.values()),
                          Unit.REAL_TIMES, at_most=_SLOWDOWN.get(mode))
        self.bench.note(", ".join(f"{load} {hooked[load] / bare[load]:.2f}"
                                  for load in bare))
        if mode == "rotate":
            late = sum(median(
                result.late_ns / result.late_rounds
                for result in self.results(load, "settled", cache))
                for load in bare)
            self.bench.figure(f"{label}, {cache}: once it has settled",
                              late / sum(bare.values()), Unit.REAL_TIMES)
        self.bench.figure(f"{label}, {cache}: added to a call",
                          (sum(hooked.values()) - sum(bare.values())) / calls,
                          Unit.NANOSECONDS)

    def report_functions(self, mode: str, cache: str) -> None:
        def report(name: str, value: float, most: float | None = None,
                   least: float | None = None) -> None:
            self.bench.figure(f"{mode}, {cache}: {name}", round(value, 1),
                              Unit.REAL_PERCENT, most, least)

        rows = self.rows(mode, cache)
        if "table" in self.bench.options:
            print(_HEADING, *rows, sep="\n")
        errors = [abs(row.error) for row in rows]
        singles = [(row.truth * each.calls, each)
                   for row in rows for each in row.readings]
        report("median error", median(errors),
               _MEDIAN_ERROR.get((mode, cache)))
        report("nine in ten functions within", _ninth_decile(errors),
               _NINTH_DECILE.get((mode, cache)))
        report("median error, with its sign",
               median(row.error for row in rows))
        report("median error of a single batch",
               median(abs(_error(each.total, truth))
                      for truth, each in singles))
        report("ranges that hold the truth",
               _share([row.low <= row.truth <= row.high for row in rows]),
               least=90)
        report("the same, of a single batch",
               _share([-each.below <= truth - each.total <= each.above
                       for truth, each in singles]))
        report("median width of a range",
               median(100 * (row.high - row.low) / max(row.total, 1)
                      for row in rows), _RANGE_WIDTH.get((mode, cache)))

    def report_roots(self, mode: str, cache: str) -> None:
        """Compare the self times under each root with its unhooked time."""
        def per_round(root: int, results: list[Result]) -> float:
            return median(each.roots[root] / each.rounds for each in results)

        errors = []
        for load, depths in self.chosen.items():
            bare = self.results(load, "roots", cache)
            for root in bare[0].root_calls.keys() & depths.keys():
                truth = per_round(root, bare)
                reading = per_round(root, self.results(load, mode, cache))
                errors.append(abs(_error(reading, truth)))
                if "table" in self.bench.options:
                    alone = self.results(load, "all", cache, root)
                    print(f"    {load:<6}{self.names[root]:<24} a round: "
                          f"unhooked {truth:.0f} ns, alone "
                          f"{per_round(root, alone):.0f}, self times "
                          f"{reading:.0f}, {_error(reading, truth):+.0f}%")
        for name, error, most in (
                ("median", median(errors), None),
                ("worst", max(errors), _ROOT_ERROR.get((mode, cache)))):
            self.bench.figure(f"{mode}, {cache}: self times under a root, "
                              f"{name}", round(error, 1), Unit.REAL_PERCENT,
                              at_most=most)


def _measure(rig: Rig, chosen: Chosen, modes: list[str],
             caches: list[str]) -> dict[Batch, Result]:
    """Run one boot. A load's batches stay together, as the host drifts."""
    kinds = {"bare", "roots", "floor", "off", *modes}
    if "rotate" in modes:
        kinds.add("settled")
    batches = []
    for load, functions in chosen.items():
        for cache in caches:
            group = [_batch(chosen, load, mode, cache) for mode in kinds]
            group += [_batch(chosen, load, "all", cache, only)
                      for only in functions]
            batches += random.sample(group, len(group))
    return rig.run(batches)


def _at_usual_speed(
        boots: list[dict[Batch, Result]]) -> list[dict[Batch, Result]]:
    gauges = defaultdict(list)
    for boot in boots:
        for batch, result in boot.items():
            gauges[batch.load, batch.cold].append(result.gauge)
    usual = {kind: median(times) for kind, times in gauges.items()}
    return [{batch: result.at_speed(usual[batch.load, batch.cold])
             for batch, result in boot.items()} for boot in boots]


@part("silicon", (HOST,), _OPTIONS)
def silicon(bench: Bench) -> None:
    """Error, ranges and slowdown of each timing mode, on real kernel code."""
    modes = bench.choices("modes", _MODES)
    loads = bench.choices("loads", _LOADS)
    caches = bench.choices("caches", _CACHES)
    boots = bench.options.get("boots", str(_BOOTS))
    require(boots.isdecimal() and int(boots), f"{boots!r} is no number of "
            "boots")

    rig = Rig()
    chosen = _survey(rig, loads)
    study = Study(bench, rig.names, chosen, _at_usual_speed(
        [_measure(rig, chosen, modes, caches) for _ in range(int(boots))]))
    depths = [depth for load in loads for depth in chosen[load].values()]
    calls = sum(median(
        sum(each.calls for each in result.functions.values()) / result.rounds
        for result in study.results(load, "off", caches[0]))
        for load in loads)

    note_cpu(bench)
    bench.note(f"{rig.hooked:,} functions hooked; {calls:.0f} calls in a round"
               f" of all loads; compared at depths 1 to {max(depths)}")
    bench.figure("functions compared", len(depths), Unit.COUNT,
                 at_least=_LEAST_FUNCTIONS if loads == list(_LOADS) else None)
    bench.figure("batches that the host kept disturbing",
                 round(_share([bool(result.disturbed) for boot in study.boots
                               for result in boot.values()]), 1),
                 Unit.REAL_PERCENT)
    for name, words in _COSTS.items():
        bench.figure(f"calibration: {words}", median(rig.costs[name]),
                     Unit.NANOSECONDS)
    bench.figure("calibration: its own time",
                 median(rig.costs["start"]) / 1e6, Unit.MILLISECONDS)
    for cache in caches:
        bench.figure(f"{cache}: a round of all loads, unhooked",
                     sum(study.round_ns(load, "bare", cache)
                         for load in loads), Unit.NANOSECONDS)
        for mode in ("floor", *modes):
            if mode != "floor":
                study.check_counts(mode, cache)
            if mode != "narrow":
                study.report_slowdown(mode, cache, calls)
            if mode not in ("floor", "off"):
                study.report_functions(mode, cache)
            if mode in ("all", "rotate"):
                study.report_roots(mode, cache)
