# SPDX-License-Identifier: GPL-2.0
"""The time that kprof takes to find the source lines of 1,000 call sites.

The sites lie in the middle of functions that are spread evenly over one debug
file, so that most of its compilation units are read. That file is the
profiler's own module, or the one that "-o debug=FILE" names, such as the
vmlinux of Debian's -dbg package. The figure is the best of three runs.
"""

import collections
import json
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from harness import build, host, kernels

from .framework import HOST, Bench, Unit, part, require

_SITES = 1000


def _dump(debug: Path) -> str:
    module = "" if debug.name.startswith("vmlinux") else debug.stem
    build_id = re.findall(r"Build ID: (\w+)",
                          host.run(["readelf", "-n", debug]))[0]
    functions = re.findall(r"^\w+ (\w+) [tT] (?!__pfx_)(\S+)$",
                           host.run(["nm", "-nS", debug]), re.M)
    # Namesakes are told apart by the kernel's sizes, which are not nm's.
    namesakes = collections.Counter(name for _, name in functions)
    places = [(name, int(size, 16), int(size, 16) * eighths // 8)
              for size, name in functions
              if int(size, 16) >= 16 and namesakes[name] == 1
              for eighths in (3, 4, 5)]
    records = ["system release=none",
               f"build module={module} build_id={build_id}",
               "counter id=1 name=slab kind=resource unit=bytes"]
    for i in range(_SITES):
        name, size, offset = places[i * len(places) // _SITES]
        records.append(f"site counter=1 at={name}+{offset:#x} size={size} "
                       f"module={module} build_id={build_id} live=1 value=8")
    return "\n".join(["prof_dump 1", *records,
                      f"end records={len(records)}\n"])


@part("lines", kernels=(HOST,),
      options={"debug": "the vmlinux or module to look up lines in"})
def lines(bench: Bench) -> None:
    """kprof leaks, with the source lines of 1,000 call sites."""
    debug = Path(bench.options.get("debug") or
                 build.get(kernels.get("6.12")).symbols / "prof_metrics.ko")
    times = []
    program = build.kprof()
    with tempfile.NamedTemporaryFile("w") as dump:
        print(_dump(debug), file=dump, flush=True)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        for _ in range(3):
            start = time.monotonic()
            result = subprocess.run(
                [program, "leaks", "--json", "--symbols", debug,
                 dump.name], capture_output=True)
            times.append(time.monotonic() - start)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    rows = json.loads(result.stdout)["leaks"]
    placed = sum(bool(row["line"]) for row in rows)
    # Some assembly has no lines.
    require(placed >= 0.97 * _SITES, f"only {placed} sites got a line")
    bench.figure(f"{_SITES:,} call sites in {debug.name}, {placed} placed",
                 min(times), Unit.SECONDS, at_most=2)
    bench.figure("CPU time, the mean of the runs",
                 (after.ru_utime + after.ru_stime -
                  before.ru_utime - before.ru_stime) / 3, Unit.SECONDS)
