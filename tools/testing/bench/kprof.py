# SPDX-License-Identifier: GPL-2.0
"""The time and memory that kprof report takes on large dumps.

The dumps are generated: 40,000 functions, of which 5,000 have calls and a
histogram, and a tree with four children a node and every field filled. The
output goes to a file. Each figure is the best of three runs on the host.
Growth is judged by CPU time, which other work on the host disturbs less.
"""

import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import build

from .framework import HOST, Bench, Unit, part, require

_NODES = 200_000
_FUNCTIONS = 40_000
_CALLED = 5_000
_BUCKETS = 8
_VIEWS: dict[str, list[str]] = {"report": [], "report --tree": ["--tree"]}


class _Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float


def _write_dump(path: Path, nodes: int) -> None:
    rng = random.Random(1)

    def figures() -> str:
        return f"calls={rng.randrange(1, 10**5)} " + " ".join(
            f"{name}_ns={rng.randrange(10**9)}" for name in
            "self total sleep wait hardirq softirq nmi overhead".split())

    samples = [figures() for _ in range(9973)]
    with path.open("w") as out:
        out.write("prof_dump 1\nsystem release=6.12.0 cpus=2 time_ns=1\n")
        for i in range(1, _FUNCTIONS + 1):
            out.write(f"function id={i} name=function_{i} hooked=1 exit=call "
                      f"{figures() if i <= _CALLED else ''}\n")
        out.writelines(
            f"bucket function={i} lo={4 << k} hi={(5 << k) - 1} count=9\n"
            for i in range(1, _CALLED + 1) for k in range(_BUCKETS))
        out.writelines(
            f"node id={i} parent={i // 4} function={i % _CALLED + 1} "
            f"{samples[i % len(samples)]}\n" for i in range(1, nodes + 1))
        out.write(
            f"end records={1 + _FUNCTIONS + _CALLED * _BUCKETS + nodes}\n")


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(command: list[str], output: Path, rows: int) -> _Cost:
    # A child of this process would start with this process's peak memory.
    with output.open("w") as out:
        wall, cpu = time.monotonic(), _children_cpu()
        result = subprocess.run(["/usr/bin/time", "-f", "%M", *command],
                                stdout=out, stderr=subprocess.PIPE, text=True)
        wall, cpu = time.monotonic() - wall, _children_cpu() - cpu
    require(result.returncode == 0, result.stderr)
    with output.open("rb") as lines:
        found = sum(b" function_" in line for line in lines)
    require(found == rows, f"the report has {found} rows and not {rows}")
    return _Cost(wall, cpu, int(result.stderr) / 1024)


@part("kprof", kernels=(HOST,))
def kprof(bench: Bench) -> None:
    """kprof report on 200,000 nodes, and on ten times as many."""
    program = str(build.kprof())
    costs: dict[tuple[str, int], _Cost] = {}
    with tempfile.TemporaryDirectory() as directory:
        dump, output = Path(directory, "dump"), Path(directory, "output")
        for nodes in (_NODES, 10 * _NODES):
            _write_dump(dump, nodes)
            for view, options in _VIEWS.items():
                runs = [_run([program, "report", *options, str(dump)], output,
                             nodes if options else _CALLED) for _ in range(3)]
                costs[view, nodes] = _Cost(min(run.wall for run in runs),
                                           min(run.cpu for run in runs),
                                           min(run.mib for run in runs))

    for view in _VIEWS:
        small, large = costs[view, _NODES], costs[view, 10 * _NODES]
        bench.figure(f"{view}, {_NODES:,} nodes: time", small.wall,
                     Unit.SECONDS, at_most=1)
        bench.figure(f"{view}, {_NODES:,} nodes: CPU time", small.cpu,
                     Unit.SECONDS)
        bench.figure(f"{view}, {_NODES:,} nodes: memory", small.mib, Unit.MIB,
                     at_most=200)
        bench.figure(f"{view}, ten times the nodes: CPU time",
                     large.cpu / small.cpu, Unit.REAL_TIMES, at_most=12)
        bench.figure(f"{view}, ten times the nodes: memory",
                     large.mib / small.mib, Unit.REAL_TIMES, at_most=12)
