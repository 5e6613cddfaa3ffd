# SPDX-License-Identifier: GPL-2.0
"""What the setting "trace" costs, in instructions and in memory."""

from harness.guest import Guest

from .framework import METRICS, SYSFS, Bench, Unit, numbers, part, require

_FIXTURE = "/dev/kp_fixture"
_SLEEPERS = 10000
_CALLEES = 1000


def _round_ns(guest: Guest, command: str, rounds: int, size: object) -> float:
    """Return the time of one round of a command of the fixture."""
    def once() -> float:
        output = guest.run(f"echo {command} {rounds} {size} >{_FIXTURE}; "
                           f"cat {_FIXTURE}").stdout
        return numbers(output)["ns"] / rounds

    # The least has had no timer tick in it.
    return min(once() for _ in range(7))


def _metrics(guest: Guest) -> dict[str, int]:
    return numbers(guest.read(METRICS))


@part("trace")
def trace(bench: Bench) -> None:
    """Added to the calls below a traced function, and its memory."""
    def costs() -> tuple[float, ...]:
        # It takes many refills until each path has the tally of a fast call.
        guest.run(f"echo paths 1000 {1 + _CALLEES} >{_FIXTURE}")
        return (_round_ns(guest, "paths", 3, 1 + _CALLEES),
                _round_ns(guest, "paths", 3, 1),
                # Less a shorter run, as a task's first calls go the slow way.
                (120 * _round_ns(guest, "tree", 120, "") -
                 20 * _round_ns(guest, "tree", 20, "")) / 100)

    with bench.guest() as guest:
        guest.write("/proc/sys/kernel/threads-max", str(2 * _SLEEPERS))
        guest.insmod("kp_fixture")
        # Calls are logged, and then found too quick to keep, as most are.
        guest.insmod(filter="pmf_*", slow_ns=10**9)
        plain = costs()
        guest.write(f"{SYSFS}/trace", "pmf_paths pmf_sleeper")
        wide, alone, elsewhere = (
            after - before for before, after in zip(plain, costs()))
        guest.write(f"{SYSFS}/slow_ns", "0")
        costs()
        require(_metrics(guest)["traces_kept"], "no call was traced")
        require(wide > alone > 0, "tracing seemed to make calls quicker")
        bench.figure("a call below a traced function",
                     (wide - alone) / _CALLEES, Unit.INSTRUCTIONS, at_most=30)
        bench.figure("the traced call itself", alone, Unit.INSTRUCTIONS)
        bench.figure("a call elsewhere", round(elsewhere / 9),
                     Unit.INSTRUCTIONS, at_most=0)

        def with_sleepers(rules: str) -> dict[str, int]:
            guest.write(f"{SYSFS}/trace", rules)
            guest.run(f"echo 1 >{SYSFS}/reset\n"
                      f"echo sleepers {_SLEEPERS} >{_FIXTURE}", 600)
            metrics = _metrics(guest)
            guest.run(f"echo wake >{_FIXTURE}", 600)
            return metrics

        without, held = with_sleepers("\n"), with_sleepers("pmf_sleeper")
        require(held["calls_in_flight"] >= _SLEEPERS and held["lost_traces"],
                "the sleepers did not use up the logs")
        bench.figure(f"memory with {_SLEEPERS:,} tasks inside",
                     (held["memory_bytes"] - without["memory_bytes"]) / 2**20,
                     Unit.MIB, at_most=32)
