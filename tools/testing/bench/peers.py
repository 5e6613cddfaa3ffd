# SPDX-License-Identifier: GPL-2.0
"""prof_metrics beside the other exact profilers, in one guest.

Each tool hooks the same functions under the same load, with its default
settings, and must have counted every call for its figure to stand.
"""

from harness.guest import Guest

from .costs import STOCK
from .framework import Bench, Unit, part
from .script import OURS, Measurement, measure, one_call

# How many times cheaper a call has to be than under each.
_FACTORS = {"function_graph": 4.5, "funclatency": 4.5, "bpftrace": 4.5,
            "function_profiler": 2}
_WIDE = (OURS, "function_graph", "function_profiler")   # these can hook *

# pmf_work() spins for 100 instructions, and has four of its own.
_WORK = 104


def _tools(guest: Guest) -> list[str]:
    config = guest.kernel.config
    return [OURS, "function_graph",
            *(["function_profiler"] * ("FUNCTION_PROFILER" in config)),
            *(["funclatency", "bpftrace"] * ("DEBUG_INFO_BTF" in config))]


@part("peers", (*STOCK, "profiler"))
def peers(bench: Bench) -> None:
    """Each tool on one small function of the kernel."""
    with bench.guest() as guest:
        runs = {tool: one_call(guest, tool) for tool in _tools(guest)}
    for tool, run in runs.items():
        bench.figure(f"{tool}: added to a call", run.added, Unit.INSTRUCTIONS)
        if tool != OURS:
            bench.figure(f"{tool}: against {OURS}",
                         run.added / runs[OURS].added, Unit.TIMES,
                         at_least=_FACTORS[tool])
        _report_set_up(bench, tool, run)


def _report_set_up(bench: Bench, name: str, run: Measurement) -> None:
    for step in ("attach", "detach"):
        bench.figure(f"{name}: {step}", round(run[f"{step}_ns"], -7),
                     Unit.INSTRUCTIONS)
    bench.figure(f"{name}: memory taken from the machine",
                 run["machine_bytes"] / 2**20, Unit.MIB)


@part("peer-loops", ("6.12", "profiler"))
def peer_loops(bench: Bench) -> None:
    """The tools that can hook every function, on a file and a TCP loop."""
    with bench.guest() as guest:
        for tool in (tool for tool in _tools(guest) if tool in _WIDE):
            # A run has to span several of RCU's grace periods.
            rounds = 100 if tool == "function_graph" else 600
            for load in ("file", "tcp"):
                run = measure(guest, "*", load, rounds, tool)
                bench.figure(f"{tool}: {load} loop, slowdown", run.slowdown,
                             Unit.TIMES)
            _report_set_up(bench, tool, run)


def _report_error(bench: Bench, name: str, run: Measurement,
                  truth: float) -> None:
    bench.figure(name, 100 * (run.reported / truth - 1), Unit.PERCENT)


@part("accuracy", ("6.12", "profiler"))
def accuracy(bench: Bench) -> None:
    """The error in the mean time that each tool reports."""
    with bench.guest() as guest:
        # All of a system call but its function: the way in and out.
        frame = measure(guest, "", "getppid", 100).bare
        for tool in _tools(guest):
            rule = "kp_fixture:pmf_work" if tool == "bpftrace" else "pmf_work"
            run = measure(guest, rule, "work", 200, tool, "pmf_work")
            _report_error(bench, f"{tool}: a leaf of {_WORK} instructions",
                          run.saw("calls"), _WORK)
            if tool not in _WIDE:
                continue
            run = measure(guest, "pmf_*", "tree", 100, tool, "pmf_top")
            _report_error(bench, f"{tool}: 14,000, with 8 hooked callees",
                          run.saw("calls"), run.bare)
            run = measure(guest, "*", "unlink", 50, tool, "__x64_sys_unlink")
            _report_error(bench, f"{tool}: unlink(), with * hooked", run,
                          run.bare - frame)
    bench.note("funclatency gives only powers of two: its error is at least "
               "the one shown")
