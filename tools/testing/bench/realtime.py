# SPDX-License-Identifier: GPL-2.0
"""The whole module on QEMU's real-time clock.

An emulator is no real CPU, but as on one, a hook's cost there depends on the
code around it. So calibration can be wrong, as it cannot on the instruction
clock.
"""

import re
from collections import defaultdict
from statistics import median

from harness.guest import Guest, Machine

from .framework import METRICS, SYSFS, Bench, BenchError, Unit, part

_ENTRIES = {"unlink": "__x64_sys_unlink", "write": "__x64_sys_write",
            "send": "__x64_sys_sendto"}
_RUNS = 3
# With timing=all, a call takes long enough for fewer to do.
_CALLS = {"alone": 3000, "all": 300, "rotate": 3000}


def _mean_ns(guest: Guest, load: str, calls: int) -> float:
    """Return what the module reports for the load's system call."""
    name = _ENTRIES[load]
    table = guest.run(f"""echo 1 >{SYSFS}/reset
                      syscall_loop {load} {calls} >/dev/null
                      cat {METRICS}""").stdout
    row = re.search(rf"^ *(\d+) +\S+ +(\d+) .* {name}\b", table, re.M)
    if not row or int(row[1]) < calls:
        raise BenchError(f"{name} has fewer than {calls} calls")
    return int(row[2]) / int(row[1])


@part("realtime")
def realtime(bench: Bench) -> None:
    """A system call's time under *, against its time when hooked alone."""
    times: dict[tuple[str, str], list[float]] = defaultdict(list)

    def run_all(mode: str) -> None:
        guest.write(f"{SYSFS}/timing", "all" if mode == "alone" else mode)
        for load in _ENTRIES:
            times[mode, load].append(_mean_ns(guest, load, _CALLS[mode]))

    with bench.guest(Machine("smp", cpus=1)) as guest:
        guest.insmod()
        # The host drifts, so the times alone are taken before and after.
        for modes in (["alone"], ["all", "rotate"], ["alone"]):
            guest.write(f"{SYSFS}/filter", "*" if "all" in modes else
                        ",".join(_ENTRIES.values()))
            for mode in modes * _RUNS:
                run_all(mode)
    for load in _ENTRIES:
        alone = median(times["alone", load])
        bench.figure(f"{load}(), hooked alone", alone, Unit.NANOSECONDS)
        for mode, bound in (("all", None), ("rotate", 1.5)):
            bench.figure(f"{load}(), timing={mode}: against that",
                         median(times[mode, load]) / alone, Unit.REAL_TIMES,
                         at_most=bound, at_least=bound and 1 / bound)
