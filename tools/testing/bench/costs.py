# SPDX-License-Identifier: GPL-2.0
"""What the hooks add to a call, to a context switch and to whole loops.

Each figure is the difference between a load's time with the module and
before it was loaded, on the instruction clock, with default settings.
"""

from harness.guest import Guest

from .framework import Bench, Unit, part, require
from .script import GETPPID, Measurement, measure, one_call

STOCK = ("6.1", "6.12", "7.3")

_CALL_TARGETS = {"6.12": 150, "7.3": 150}
_LOOP_TARGETS = {("file", "all"): 6, ("file", "rotate"): 1.7}
_CLONE = "pmf_cloned.isra.0"    # BTF cannot vouch for a clone's arguments
_SWITCHES = 2                   # in a round of the load "switch"
_SLEEPERS = 10000
# Enough for the budget to settle: it rotates, and then unhooks in two steps.
_BUDGET_ROUNDS = 200_000


def _left_by(run: Measurement, kind: str) -> Measurement:
    require(f"exit_{kind}" in run.values,
            f"the exit was not {kind}: {run.command}")
    return run


def _shared_call(guest: Guest) -> Measurement:
    """Beside the function tracer, which is told to record only init."""
    guest.run("""cd /sys/kernel/tracing
              echo __task_pid_nr_ns >set_ftrace_filter
              echo 1 >set_ftrace_pid
              echo function >current_tracer""")
    return one_call(guest)


@part("call", STOCK)
def call(bench: Bench) -> None:
    """Added to one call, by exit and back end, and out of scope."""
    def report(name: str, run: Measurement, most: int | None = None) -> None:
        bench.figure(name, run.added, Unit.INSTRUCTIONS, at_most=most)

    target = _CALL_TARGETS.get(bench.kernel)
    with bench.guest() as guest:
        ours = one_call(guest)
        if "DEBUG_INFO_BTF" in guest.kernel.config:
            report('ftrace back end, "call" exit', _left_by(ours, "call"),
                   target)
        swap = measure(guest, _CLONE, "clones", 5000, watch=_CLONE)
        report('ftrace back end, "swap" exit',
               _left_by(swap.saw("calls"), "swap"), target)
        for timing, most in (("off", 16), ("rotate", None)):
            run = measure(guest, GETPPID, "getppid", 50000, watch=GETPPID,
                          timing=timing)
            report(f"ftrace back end, timing={timing}", run.saw("calls"), most)
        for backend in filter(guest.kernel.offers, ("fprobe", "kretprobe")):
            report(f"{backend} back end",
                   _left_by(one_call(guest, backend=backend), backend))
        for name, run in (
                ("under", measure(guest, "pmf_empty", "empty", 2000,
                                  under="pmf_top")),
                ("pids", measure(guest, "pmf_empty", "empty", 2000, pids=1))):
            report(f"out of scope by {name}", run.saw("calls_out_of_scope"),
                   45)
        report("function shared with another tracer", _shared_call(guest))


@part("recordings", ("6.12", "7.3"))
def recordings(bench: Bench) -> None:
    """Added to one call while other recordings run."""
    # What a call cost when the module had a single recording.
    single = 141
    caller = "__do_sys_getppid"

    with bench.guest() as guest:
        def added(rules: str, *others: str) -> float:
            return measure(guest, rules, "getppid", 2000, watch=GETPPID,
                           others=others).saw("calls").added

        for name, cost, most in (
                ("one recording wants it, three others run",
                 added(GETPPID, "tcp_*", "vfs_*", "pmf_*"), single),
                ("it and its caller, each wanted by one",
                 added(GETPPID, caller) / 2, single),
                ("it and its caller, both wanted by one",
                 added(f"{GETPPID},{caller}") / 2, None),
                ("two recordings want it",
                 added(GETPPID, GETPPID), 2 * single),
                ("four want it", added(GETPPID, *[GETPPID] * 3), None)):
            bench.figure(name, cost, Unit.INSTRUCTIONS, at_most=most)


@part("switch", STOCK)
def switch(bench: Bench) -> None:
    """Added to a context switch to sleep, with its wake-up."""
    def report(name: str, added: float, most: int | None = 150) -> None:
        bench.figure(name, added, Unit.INSTRUCTIONS, at_most=most)

    def ping_pong(rules: str) -> float:
        return measure(guest, rules, "switch", 500).added / _SWITCHES

    def beyond_its_call(function: str) -> float:
        """Each task calls the function once between two switches."""
        run = measure(guest, function, "switch", 500)
        run.saw("calls_returned", _SWITCHES)
        return run.added / _SWITCHES - plain_call

    with bench.guest() as guest:
        plain_call = one_call(guest).added
        report("empty filter", ping_pong(""), 0)
        report("tasks that make no hooked calls", ping_pong("pmf_empty"))
        report("tasks between hooked calls", beyond_its_call("vfs_write"))
        run = measure(guest, "unix_stream_sendmsg,unix_stream_recvmsg",
                      "stream", 1000, watch="unix_stream_recvmsg")
        require(run["calls"], "no call was open")
        report("tasks that stay in a hooked call", run.added)
        report("a switch, and the slower exit of a call that slept",
               beyond_its_call("vfs_read"), None)


@part("loops", ("6.12", "7.3"))
def loops(bench: Bench) -> None:
    """A file loop and a TCP loop with every function hooked."""
    with bench.guest() as guest:
        for load in ("file", "tcp"):
            for timing, rounds in (("all", 600), ("rotate", 3000),
                                   ("off", 3000)):
                run = measure(guest, "*", load, rounds, timing=timing)
                bench.figure(f"{load} loop, timing={timing}: slowdown",
                             run.lost_nothing().slowdown, Unit.TIMES,
                             at_most=_LOOP_TARGETS.get((load, timing)))
                bench.note(f"{run.added:,.0f} added to a round of "
                           f"{run.bare:,.0f}")


@part("budget")
def budget(bench: Bench) -> None:
    """The file loop under kprof record -f '*' --budget 10%."""
    with bench.guest() as guest:
        run = measure(guest, "*", "file", _BUDGET_ROUNDS, "budget")
    run.lost_nothing()
    first = run["first_ps"] / 1000
    bench.figure("slowdown once settled", run.slowdown, Unit.TIMES,
                 at_most=1.15)
    bench.figure(f"slowdown of the first {_BUDGET_ROUNDS:,} rounds",
                 first / run.bare, Unit.TIMES)
    bench.figure("cost of settling, once",
                 round((first - run.hooked) * _BUDGET_ROUNDS, -7),
                 Unit.INSTRUCTIONS)
    bench.figure("functions still hooked", run["functions_hooked"],
                 Unit.COUNT, at_least=1)


@part("scaling")
def scaling(bench: Bench) -> None:
    """A call among many functions or tasks, against a call alone."""
    def empty_call(rules: str, sleepers: int = 0) -> Measurement:
        return measure(guest, rules, "empty", 5000, watch="pmf_empty",
                       sleepers=sleepers).saw("calls").lost_nothing()

    with bench.guest() as guest:
        guest.write("/proc/sys/kernel/threads-max", str(2 * _SLEEPERS))
        alone = empty_call("pmf_empty")
        wide = empty_call("*")
        crowd = empty_call("pmf_empty,pmf_sleeper", _SLEEPERS)
    require(crowd["calls_in_flight"] >= _SLEEPERS,
            f"only {crowd['calls_in_flight']} calls were open")
    bench.figure("one function hooked", alone.added, Unit.INSTRUCTIONS)
    for name, run in ((f"{wide['functions_hooked']:,} functions hooked", wide),
                      (f"{_SLEEPERS:,} tasks asleep in hooked calls", crowd)):
        bench.figure(name, run.added / alone.added, Unit.TIMES, at_most=1.1)
