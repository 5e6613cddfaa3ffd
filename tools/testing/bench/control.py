# SPDX-License-Identifier: GPL-2.0
"""What it takes to attach, to detach and to dump.

These count the whole machine's instructions, kernel threads included and
idle time left out. Where the CPU was idle in between, as it is while RCU
is waited for, they are good to 10 million.
"""

import math

from harness.guest import Guest

from .framework import SYSFS, Bench, Unit, numbers, part, require
from .script import GETPPID, measure

_NAMES = 5000
# Hooked functions that the load itself called would slow it down too.
_FAR_FROM_MODPROBE = ("tcp_", "udp", "acpi_", "pci_", "xfrm", "bpf_", "i2c_")
_NODES = (20000, 200000)


def _spread_names(guest: Guest, count: int) -> list[str]:
    """Return names from all over the kernel."""
    lines = guest.read("/sys/kernel/tracing/available_filter_functions")
    names = list(dict.fromkeys(
        line for line in lines.splitlines()
        if line.isidentifier() and not line.startswith("__ftrace_invalid")))
    return [names[i * len(names) // count] for i in range(count)]


@part("attach", ("6.12", "7.3"))
def attach(bench: Bench) -> None:
    """Writing a filter to the idle module, and clearing it."""
    with bench.guest() as guest:
        guest.write("/tmp/names", "\n".join(_spread_names(guest, _NAMES)))
        for name, rules, least, most in (
                ("one name", GETPPID, 1, None),
                (f"{_NAMES:,} names", "@/tmp/names", 0.9 * _NAMES, 1.5e9),
                ("*", "*", _NAMES, 1.5e9)):
            run = measure(guest, rules, "empty", 100)
            require(run["functions_hooked"] >= least,
                    f"{name} hooked only {run['functions_hooked']} functions")
            bench.figure(f"attach {name}", round(run["attach_ns"], -7),
                         Unit.INSTRUCTIONS, at_most=most)
            bench.figure(f"detach {name}", round(run["detach_ns"], -7),
                         Unit.INSTRUCTIONS)


@part("dump")
def dump(bench: Bench) -> None:
    """Reading /proc/net/prof_dump, by the size of the tree."""
    costs = []
    with bench.guest() as guest:
        for nodes in _NODES:
            run = measure(guest, "pmf_paths,pmf_left,pmf_right", "dump", nodes)
            require(run["nodes"] >= nodes,
                    f"the tree has {run['nodes']} nodes, not {nodes}")
            costs.append(run.hooked * nodes)
            bench.figure(f"{nodes:,} nodes", costs[-1], Unit.INSTRUCTIONS)
    few, many = (nodes * math.log(nodes) for nodes in _NODES)
    bench.figure("growth, against that of n log n", costs[1] / costs[0],
                 Unit.TIMES, at_most=many / few)


def _load_time(guest: Guest) -> int:
    """Return the least CPU time of loading Debian's module "dummy"."""
    runs = (guest.run("timed modprobe dummy; rmmod dummy") for _ in range(9))
    return min(numbers(run.stdout)["cpu_ns"] for run in runs)


@part("modprobe", ("6.12", "7.3"))
def modprobe(bench: Bench) -> None:
    """Loading a module that no rule matches."""
    with bench.guest() as guest:
        alone = _load_time(guest)
        bench.figure("without the profiler", alone, Unit.INSTRUCTIONS)
        guest.insmod()
        names = [name for name in _spread_names(guest, 8 * _NAMES)
                 if name.startswith(_FAR_FROM_MODPROBE)]
        for name, rules in (("one pattern", "tcp_*"),
                            ("a rule that waits", ":mod:xfs"),
                            (f"{len(names):,} names", "\n".join(names))):
            guest.write(f"{SYSFS}/filter", rules + "\n")
            bench.figure(f"added with {name}",
                         100 * (_load_time(guest) / alone - 1), Unit.PERCENT,
                         at_most=10)
