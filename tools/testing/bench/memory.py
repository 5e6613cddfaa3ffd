# SPDX-License-Identifier: GPL-2.0
"""What track=slab adds to an allocation and its free."""

from harness.guest import Guest

from .framework import METRICS, SYSFS, Bench, Unit, numbers, part, require
from .metrics import instructions

_LIVE = 1_000_000


def _pairs(guest: Guest) -> tuple[float, float]:
    """Return the cost of a pair inside a hooked call, and outside."""
    return (instructions(guest, "kp_memory", "pairs"),
            instructions(guest, "kp_memory", "pairs_outside"))


@part("slab", kernels=("6.1", "6.12"))
def slab(bench: Bench) -> None:
    """Instructions that track=slab adds to a kmalloc and kfree pair."""
    with bench.guest() as guest:
        guest.insmod("kp_memory")
        guest.insmod(filter="pmm_*")
        base, _ = _pairs(guest)
        plain_helped = instructions(guest, "kp_memory", "helped")
        guest.write(f"{SYSFS}/track", "slab\n")
        tracked, untracked = (cost - base for cost in _pairs(guest))
        helped = instructions(guest, "kp_memory", "helped") - plain_helped
        before = numbers(guest.read(METRICS))
        require(before["slab_total_count"] > 1000, "no pair was tracked")

        guest.run(f"echo leak {_LIVE} 8 >/sys/module/kp_memory/parameters/run",
                  timeout=600)
        full, full_untracked = (cost - base for cost in _pairs(guest))
        after = numbers(guest.read(METRICS))
    require(after["slab_live_count"] == _LIVE and not after["lost_resources"],
            f"{after['slab_live_count']} objects are live, not {_LIVE}")

    bench.figure("kmalloc and kfree, tracked", tracked, Unit.INSTRUCTIONS,
                 at_most=400)
    bench.figure("kmalloc and kfree, outside hooked calls", untracked,
                 Unit.INSTRUCTIONS)
    bench.figure("kasprintf and kfree, tracked", helped, Unit.INSTRUCTIONS)
    bench.figure("tracked, with a million live", full, Unit.INSTRUCTIONS)
    bench.figure("outside, with a million live", full_untracked,
                 Unit.INSTRUCTIONS)
    bench.figure("tracked, a million live against none", full / tracked,
                 Unit.TIMES, at_most=1.5)
    bench.figure("outside, a million live against none",
                 full_untracked / untracked, Unit.TIMES, at_most=1.5)
    bench.figure("memory for a million live objects",
                 (after["memory_bytes"] - before["memory_bytes"]) / 2**20,
                 Unit.MIB)
