# SPDX-License-Identifier: GPL-2.0
"""What track=wakeups adds to a wake-up and its context switch."""

import re

from .framework import DUMP, SYSFS, Bench, Unit, numbers, part, require

_ROUNDS = 500
# The rules, and how many processes pass the byte on besides two.
_CASES = {
    "the waker is in a hooked call": ("vfs_read vfs_write", 0),
    "the waker is in none": ("vfs_read", 0),
    "neither task is": ("do_unlinkat", 0),
    "the waker has slept meanwhile": ("vfs_read vfs_write", 1),
}


@part("wakeups")
def wakeups(bench: Bench) -> None:
    """Added by track=wakeups to a sleep in a hooked call and its wake-up."""
    def wakeup_ns(case: str, track: str) -> float:
        rules, relays = _CASES[case]
        guest.write(f"{SYSFS}/filter", rules)
        guest.write(f"{SYSFS}/track", f"{track}\n")
        guest.write(f"{SYSFS}/reset", "1")
        printed = guest.run(f"in_turns ping_pong {_ROUNDS} {relays}").stdout
        charged = sum(map(int, re.findall(
            r"^wait .*name=ping_pong node=\d+ count=(\d+)", guest.read(DUMP),
            re.M)))
        require(not track or "vfs_read" not in rules or
                charged >= (2 + relays) * (_ROUNDS - 1),
                f"only {charged} wake-ups were charged")
        return numbers(printed)["median_ns"] / (2 + relays)

    with bench.guest() as guest:
        guest.insmod()
        never = {case: wakeup_ns(case, "") for case in _CASES}
        for case in _CASES:
            bench.figure(case, wakeup_ns(case, "wakeups") - never[case],
                         Unit.INSTRUCTIONS, at_most=150)
        bench.figure("after it is turned off",
                     max(wakeup_ns(case, "") - never[case] for case in _CASES),
                     Unit.INSTRUCTIONS, at_most=0)
