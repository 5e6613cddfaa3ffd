# SPDX-License-Identifier: GPL-2.0
"""The memory that the module holds, against its documented limits.

Every CPU runs the file loop and the TCP loop. The 1,000 functions are the
busiest ones under that load, as those need the most nodes and histograms.
"""

from harness.guest import Guest, Machine

from .framework import SYSFS, Bench, Unit, numbers, part, require
from .script import measure

# MiB for "*" and for the busiest functions, by the number of CPUs.
_LIMITS = {2: (96, 20), 64: (400, 144)}
_POSSIBLE = 128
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
    for cpus, (everything, busiest) in _LIMITS.items():
        with bench.guest(Machine("smp", cpus, memory=2048)) as guest:
            _hold(bench, guest, "nothing hooked", "", 1)
            _hold(bench, guest, "*", "*", everything)
            guest.write("/tmp/names", "\n".join(_busiest(guest)))
            _hold(bench, guest, f"{_FUNCTIONS:,} functions", "@/tmp/names",
                  busiest)


def _require_possible(guest: Guest, possible: int) -> None:
    require(guest.read("/sys/devices/system/cpu/possible") ==
            f"0-{possible - 1}\n", f"{possible} CPUs are not possible")


@part("possible")
def possible_cpus(bench: Bench) -> None:
    """Memory, with and without many CPUs that are offline."""
    held = []
    for possible in (2, _POSSIBLE):
        machine = Machine("smp", possible, memory=2048, cmdline="maxcpus=2")
        with bench.guest(machine) as guest:
            _require_possible(guest, possible)
            held.append(measure(guest, "*", "everywhere", _ROUNDS)
                        ["memory_bytes"])
        bench.figure(f"*, 2 CPUs online of {possible}", held[-1] / 2**20,
                     Unit.MIB)
    bench.figure(f"memory, {_POSSIBLE} possible against 2", held[1] / held[0],
                 Unit.RATIO, at_most=1.25)


# On the instruction clock QEMU cannot boot so many CPUs in time, and only 6.1
# makes CPUs possible that the firmware does not list.
@part("reset", ("6.1",))
def reset(bench: Bench) -> None:
    """A reset, with and without many CPUs that are offline."""
    resets = []
    for possible in (2, _POSSIBLE):
        machine = Machine("icount", 1, memory=2048,
                          cmdline=f"possible_cpus={possible}")
        with bench.guest(machine) as guest:
            _require_possible(guest, possible)
            guest.insmod(filter="*")
            resets.append(numbers(guest.run(
                f"tcp_loop 20; timed -f sh -c 'echo 1 >{SYSFS}/reset'"
            ).stdout)["ns"])
        bench.figure(f"a whole reset, 1 CPU online of {possible}", resets[-1],
                     Unit.INSTRUCTIONS)
    bench.figure(f"reset, {_POSSIBLE} possible against 2",
                 resets[1] / resets[0], Unit.TIMES, at_most=1.25)
