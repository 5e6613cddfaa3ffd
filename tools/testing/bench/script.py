# SPDX-License-Identifier: GPL-2.0
"""The host's side of measure.sh."""

import dataclasses
import shlex

from harness.guest import Guest

from .framework import BenchError, numbers, require

OURS = "prof_metrics"

# getppid() calls this once. It is in the kernel itself, where every tool
# can hook it and BTF describes it.
GETPPID = "__task_pid_nr_ns"

_SCRIPT = "/run/src/tools/testing/bench/measure.sh"
BPF_TOOLS = ("funclatency", "bpftrace", "funccount", "bpftrace_count")
_NEED_HOST = ("budget", *BPF_TOOLS)
_TIMEOUT = 900


@dataclasses.dataclass(frozen=True)
class Measurement:
    """What measure.sh printed. Times are for one round of the load."""

    command: str
    values: dict[str, int]

    def __getitem__(self, name: str) -> int:
        if name not in self.values:
            raise BenchError(f"no {name} from: {self.command}")
        return self.values[name]

    @property
    def bare(self) -> float:
        return self["bare_ps"] / 1000

    @property
    def hooked(self) -> float:
        return self["hooked_ps"] / 1000

    @property
    def added(self) -> float:
        return self.hooked - self.bare

    @property
    def slowdown(self) -> float:
        return self.hooked / self.bare

    @property
    def reported(self) -> float:
        """The mean time of the watched function, as the tool gives it."""
        require(self["calls"], f"no calls were seen by: {self.command}")
        return self["reported_ps"] / 1000

    def saw(self, name: str, each_round: int = 1) -> "Measurement":
        """Check that a counter saw every round of the load."""
        expected = self["rounds"] * each_round
        require(self[name] >= expected,
                f"{name} is {self[name]}, not {expected}: {self.command}")
        return self

    def lost_nothing(self) -> "Measurement":
        """Check that the figure was not earned by dropping work."""
        for name in ("lost_depth", "lost_no_stack", "lost_no_exit"):
            require(not self[name], f"{name} is {self[name]}: {self.command}")
        return self


def measure(guest: Guest, rules: str, load: str, rounds: int,
            tool: str = OURS, watch: str = "", sleepers: int = 0,
            save: str = "", others: tuple[str, ...] = (), root: str = "",
            **parameters: object) -> Measurement:
    options = [("-w", watch), ("-z", sleepers), ("-o", save), ("-R", root),
               *(("-r", other) for other in others),
               *(("-p", f"{key}={parameters[key]}") for key in parameters)]
    command = shlex.join([
        "sh", _SCRIPT,
        *(str(word) for option in options if option[1] for word in option),
        tool, rules, load, str(rounds)])
    result = guest.run(command, _TIMEOUT, host=tool in _NEED_HOST)
    return Measurement(command, numbers(result.stdout))


def one_call(guest: Guest, tool: str = OURS, backend: str = "auto",
             root: str = "") -> Measurement:
    """Measure a tool on one small function of the kernel."""
    return measure(guest, GETPPID, "getppid", 2000, tool, GETPPID,
                   root=root, backend=backend).saw("calls")
