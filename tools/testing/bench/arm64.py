# SPDX-License-Identifier: GPL-2.0
"""What the ftrace back end costs on arm64, beside the kernel's own tracers."""

from .framework import Bench, Unit, part, require
from .script import GETPPID, measure, one_call


@part("arm64", ("arm64",))
def arm64(bench: Bench) -> None:
    """Added to one call on arm64, and to a loop with every function hooked."""
    def report(name: str, added: float, most: int | None = None) -> None:
        bench.figure(name, added, Unit.INSTRUCTIONS, at_most=most)

    with bench.guest() as guest:
        timed = one_call(guest)
        require("exit_swap" in timed.values, "auto did not take ftrace")
        report("ftrace back end, a timed call", timed.added, 300)
        for timing, most in (("off", 70), ("rotate", None)):
            run = measure(guest, GETPPID, "getppid", 50000, watch=GETPPID,
                          timing=timing)
            report(f"ftrace back end, timing={timing}",
                   run.saw("calls").added, most)
        run = measure(guest, "pmf_empty", "empty", 2000, pids=1)
        report("out of scope by pids", run.saw("calls_out_of_scope").added)
        report("kretprobe back end",
               one_call(guest, backend="kretprobe").added)
        report("function_graph", one_call(guest, "function_graph").added)
        for timing, rounds in (("all", 600), ("rotate", 3000)):
            run = measure(guest, "*", "file", rounds, timing=timing)
            bench.figure(f"file loop, timing={timing}: slowdown",
                         run.lost_nothing().slowdown, Unit.TIMES)
