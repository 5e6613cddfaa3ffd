# SPDX-License-Identifier: GPL-2.0
"""The kernel's other tracers, and kp_target, on which they meet ours."""

import collections
import re
from collections.abc import Iterable

import pytest

from harness.guest import Guest, Job
from profiler import numbers

TRACING = "/sys/kernel/tracing"
TARGET = "/proc/kp_target"

# The functions that one call of each shape runs.
SHAPES = {
    "plain": ["pmt_plain"],
    "nine": ["pmt_nine"],
    "tail": ["pmt_tail", "pmt_plain"],
    "tail_nine": ["pmt_tail_nine", "pmt_nine"],
    "tail_mixed": ["pmt_tail_mixed", "pmt_tail", "pmt_plain"],
    "outer": ["pmt_outer", "pmt_tail", "pmt_plain"],
}
ROUND = collections.Counter(name for run in SHAPES.values() for name in run)


def calls_of(functions: Iterable[str], rounds: int) -> dict[str, int]:
    return {name: ROUND[name] * rounds for name in functions}


class Target:
    """kp_target. A round is one call of each shape."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.sleepers: list[Job] = []
        guest.insmod("kp_target")

    def call(self, rounds: int) -> None:
        self.guest.run("\n".join(f"echo {shape} {rounds} >{TARGET}"
                                 for shape in SHAPES))

    def put_to_sleep(self) -> None:
        """Start a round whose calls sleep until wake()."""
        self.guest.write(TARGET, "close")
        self.sleepers += [self.guest.start(f"echo {shape} >{TARGET}")
                          for shape in SHAPES]
        self.guest.write(TARGET, f"await {len(self.sleepers)}")

    def await_sleep(self) -> None:
        """Wait until no sleeper is merely preempted on its way to sleep."""
        self.guest.run("\n".join(
            f"until grep -q '^State:.D' /proc/{job.pid}/status; "
            "do sleep 0.01; done" for job in self.sleepers))

    def wake(self) -> None:
        """Fail unless each call returns, with the right result."""
        self.guest.write(TARGET, "open")
        while self.sleepers:
            self.sleepers.pop().wait()

    def patched_calls(self) -> int:
        return numbers(self.guest.read(TARGET))["patched"]


class Tracer:
    """Sees returns of functions, from its creation until detach()."""

    def detach(self) -> int:
        """Return how many it saw."""
        raise NotImplementedError


class Graph(Tracer):
    def __init__(self, guest: Guest, functions: list[str]) -> None:
        self.guest = guest
        guest.run(f"""cd {TRACING}
                  echo {" ".join(functions)} >set_ftrace_filter
                  echo function_graph >current_tracer""")

    def detach(self) -> int:
        trace = self.guest.run(f"""cd {TRACING}
                               echo 0 >tracing_on
                               cat trace
                               echo 1 >tracing_on
                               echo nop >current_tracer
                               echo >set_ftrace_filter""").stdout
        return len(re.findall(r"\| +(?:\}|\w+(?: \[\w+\])?\(.*\);)", trace))


class Probe(Tracer):
    """Events of a kretprobe ("r") or an fprobe ("f"), in their own buffer."""

    def __init__(self, guest: Guest, functions: list[str], kind: str) -> None:
        self.guest = guest
        self.group = f"other_{kind}"
        suffix = "%return" if kind == "f" else ""
        pool = "" if kind == "f" and guest.kernel.version >= (6, 14) else "64"
        guest.run("\n".join([
            f"cd {TRACING}", f"mkdir instances/{self.group}",
            *(f"echo {kind}{pool}:{self.group}/{name} {name}{suffix} "
              ">>dynamic_events" for name in functions),
            f"echo 1 >instances/{self.group}/events/{self.group}/enable"]))

    def detach(self) -> int:
        trace = self.guest.run(f"""cd {TRACING}
            echo 0 >instances/{self.group}/events/{self.group}/enable
            cat instances/{self.group}/trace
            rmdir instances/{self.group}
            echo -:{self.group}/ >>dynamic_events""").stdout
        return trace.count(" <- ")


class Bpf(Tracer):
    def __init__(self, guest: Guest, functions: list[str],
                 module: str) -> None:
        self.guest = guest
        self.job = guest.start(
            f"exec bpf_count {module} {' '.join(functions)} >/tmp/bpf 2>&1")
        guest.run("until [ -s /tmp/bpf ]; do sleep 0.05; done")
        assert guest.read("/tmp/bpf") == "attached 1\n"

    def detach(self) -> int:
        assert self.job.kill("TERM").status == 0
        return numbers(self.guest.run("cat /tmp/bpf; rm /tmp/bpf").stdout
                       )["returns"]


OPTIONS = {"graph": "FUNCTION_GRAPH_TRACER", "kretprobe": "KPROBE_EVENTS",
           "fprobe": "FPROBE_EVENTS", "bpf": "DEBUG_INFO_BTF"}


def has_btf(guest: Guest, module: str = "vmlinux") -> bool:
    return not guest.run(f"test -e /sys/kernel/btf/{module}",
                         check=False).status


def attach(guest: Guest, name: str, functions: Iterable[str],
           module: str = "kp_target") -> Tracer:
    """Start a tracer of OPTIONS, or skip the test if the kernel lacks it."""
    if OPTIONS[name] not in guest.kernel.config:
        pytest.skip(f"this kernel lacks CONFIG_{OPTIONS[name]}")
    if name == "graph":
        return Graph(guest, list(functions))
    if name != "bpf":
        return Probe(guest, list(functions), "f" if name == "fprobe" else "r")
    if not has_btf(guest, module):
        pytest.skip(f"{module} has no BTF to attach BPF by")
    return Bpf(guest, list(functions), module)
