# SPDX-License-Identifier: GPL-2.0
"""What follow=1 adds to a work item."""

import re

from harness.guest import Guest

from .framework import Bench, Unit, part, require

_ROUNDS = 40
# The fixture queues so many at once. With a context switch for each, the
# scheduler's own cost would vary by more than the figure.
_BATCH = 500
_ITEMS = _ROUNDS * _BATCH
_SYSFS = "/sys/kernel/prof_metrics"
_FIXTURE = "/sys/module/kp_defer/parameters"


def _round(guest: Guest, rules: str, follow: bool, scoped: bool = False,
           followed: int = 0) -> int:
    """The least time for each item of a batch that is queued and run."""
    output = guest.run(f"""
        echo {"$$" if scoped else ""} >{_SYSFS}/pids
        echo {rules} >{_SYSFS}/filter
        echo {follow:d} >{_SYSFS}/follow
        echo 1 >{_SYSFS}/reset
        echo empty {_ROUNDS} >{_FIXTURE}/run
        cat {_FIXTURE}/best_ns /proc/net/prof_metrics""", timeout=600).stdout
    seen = re.findall(r"^ *(\d+) .* \[work\]$", output, re.M)
    require(int(seen[0] if seen else 0) >= followed,
            f"{seen} items were followed with {rules}")
    return round(int(output.split()[0]) / _BATCH)


@part("follow", ("6.1", "6.12"))
def follow(bench: Bench) -> None:
    """Added to a work item by follow=1."""
    def report(name: str, cost: int, most: int | None = None) -> None:
        bench.figure(name, cost, Unit.INSTRUCTIONS, at_most=most)

    def added(rules: str, scoped: bool, followed: int = _ITEMS) -> int:
        off = _round(guest, rules, False, scoped)
        return _round(guest, rules, True, scoped, followed) - off

    with bench.guest() as guest:
        guest.insmod("kp_defer")
        guest.insmod()
        both = "pmd_submit,pmd_many_work"
        # The kernel takes a shorter way with an item that has never run.
        _round(guest, both, False)
        report("a followed item", added("pmd_submit", False), 400)
        report("the same, if its function is hooked", added(both, False), 400)
        report("a followed item of a chosen process",
               added("pmd_submit", True), 400)
        report("an item that is not followed", added("pmd_other", False, 0))

        guest.rmmod()
        guest.insmod()
        never = _round(guest, both, False)
        _round(guest, both, True)
        report("an item once follow is off again",
               _round(guest, both, False) - never, 0)
