# SPDX-License-Identifier: GPL-2.0
"""What each kind of update of prof_metrics.h costs."""

from harness.guest import Guest

from .framework import METRICS, SYSFS, Bench, Unit, numbers, part, require

# The fixture's name for each, and the metric that shows it took effect.
_UPDATES = (
    ("counter", "client_counter", "counter"),
    ("scratch", "scratch.1", "scratch counter"),
    ("array", "client_contexts.hardirq", "array"),
    ("gauge", "client_gauge", "gauge"),
    ("value", "client_value", "value"),
    ("max", "client_max", "maximum, not raised"),
    ("integral", "client_length", "integral"),
    ("log", "client_log", "histogram, powers of two"),
    ("tiers", "client_tiers", "histogram, first tier"),
    ("timer", "client_timer_calls", "timer, start and stop"),
    ("spinlock", None, "free spinlock, over spin_lock()"),
    ("mutex", None, "free mutex, over mutex_lock()"),
    ("scope", "calls_returned", "scope, begin and end"),
    ("tree_sum", "client_sum", "tree counter, sum"),
    ("tree_peak", "client_peak", "tree counter, peak"),
    ("tree_max", "client_greatest", "tree counter, maximum"),
    ("resource", "client_buffers_total_count",
     "resource, acquire and release"),
)


def instructions(guest: Guest, fixture: str, command: str) -> float:
    """Run a command of a fixture that measures picoseconds."""
    result = guest.run(f"cd /sys/module/{fixture}/parameters; "
                       f"echo {command} >run; cat result").stdout
    signed = (int(result) + 2**63) % 2**64 - 2**63
    return signed / 1000


@part("metrics")
def metrics(bench: Bench) -> None:
    """Instructions for each kind of update by a client."""
    with bench.guest() as guest:
        guest.insmod()
        guest.insmod("kp_client")
        guest.write(f"{SYSFS}/filter", "pmc_measure\n")
        costs = [round(instructions(guest, "kp_client", f"cost {name}"))
                 for name, _, _ in _UPDATES]
        seen = numbers(guest.read(METRICS))
        limits = {"counter": 2} if guest.kernel.arch == "amd64" else {}

    require(seen["calls_returned"] > 1000, "the scope was not recorded")
    for (name, metric, title), cost in zip(_UPDATES, costs):
        require(not metric or seen[metric], f"{metric} did not change")
        bench.figure(title, cost, Unit.INSTRUCTIONS, at_most=limits.get(name))
