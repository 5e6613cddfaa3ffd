# SPDX-License-Identifier: GPL-2.0
"""The memory that the module holds, against its documented limits.

Every CPU runs the file loop and the TCP loop. The 1,000 functions are the
busiest ones under that load, as those need the most nodes and histograms.
"""

from harness.guest import Guest, Machine

from .framework import Bench, Unit, part, require
from .script import measure

_CPUS = (2, 64)
_FUNCTIONS = 1000
_ROUNDS = 20
_TABLE = "/tmp/table"


def _busiest(guest: Guest) -> list[str]:
    rows = [row for row in map(str.split, guest.read(_TABLE).splitlines())
            if len(row) == 9 and all(map(str.isdigit, row[:8]))]
    rows.sort(key=lambda row: int(row[0]), reverse=True)
    names = list(dict.fromkeys(row[8] for row in rows))
    require(len(names) >= _FUNCTIONS, f"only {len(names)} functions ran")
    return names[:_FUNCTIONS]


def _hold(bench: Bench, guest: Guest, name: str, rules: str,
          limit: int) -> None:
    run = measure(guest, rules, "everywhere", _ROUNDS, save=_TABLE)
    name = f"{guest.cpus} CPUs, {name}"
    bench.figure(name, run["memory_bytes"] / 2**20, Unit.MIB, at_most=limit)
    bench.figure(f"{name}, nodes in use", run["nodes"], Unit.COUNT)
    bench.figure(f"{name}, as the machine sees it",
                 run["machine_bytes"] / 2**20, Unit.MIB)


@part("footprint")
def footprint(bench: Bench) -> None:
    """memory_bytes after a load on every CPU, with 2 and with 64 of them."""
    for cpus in _CPUS:
        with bench.guest(Machine("smp", cpus, memory=2048)) as guest:
            _hold(bench, guest, "nothing hooked", "", 1)
            _hold(bench, guest, "*", "*", 64 + 16 * cpus)
            guest.write("/tmp/names", "\n".join(_busiest(guest)))
            _hold(bench, guest, f"{_FUNCTIONS:,} functions", "@/tmp/names",
                  16 + 2 * cpus)
