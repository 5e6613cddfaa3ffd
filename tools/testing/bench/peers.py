# SPDX-License-Identifier: GPL-2.0
"""prof_metrics beside the other exact profilers, in one guest.

Each tool hooks the same functions under the same load, with its default
settings, and must have counted every call for its figure to stand.
"""

from harness import host, stock
from harness.archive import host_release
from harness.guest import Guest

from .costs import STOCK
from .framework import Bench, Unit, part
from .script import BPF_TOOLS, GETPPID, OURS, Measurement, measure, one_call

# How many times cheaper a call has to be than under each.
_FACTORS = {"function_graph": 4.5, "funclatency": 4.5, "bpftrace": 4.5,
            "function_profiler": 2}
_WIDE = (OURS, "function_graph", "function_profiler")   # these can hook *
_NEWEST = ("base-files,bpfcc-tools,bpftrace,coreutils,dash,libbpf-tools,"
           "libc-bin,mawk")

# pmf_work() spins for 100 instructions, and has four of its own.
_WORK = 104


def _tools(guest: Guest) -> list[str]:
    config = guest.kernel.config
    return [OURS, "function_graph",
            *(["function_profiler"] * ("FUNCTION_PROFILER" in config)),
            *(["funclatency", "bpftrace"] * ("DEBUG_INFO_BTF" in config))]


def _enter_newest(guest: Guest) -> str:
    """Return a root in the guest that has Debian 13's BPF tools."""
    root = stock.unpacked("trixie", _NEWEST, host.CACHE / "peers/trixie")
    kernel = guest.kernel
    # bcc compiles against the headers, which include each other by full path.
    common = next(kernel.headers.parent.glob("*-common"))
    (root / host.CACHE.relative_to("/")).mkdir(parents=True, exist_ok=True)
    (root / "usr/lib/modules").mkdir(exist_ok=True)
    guest.run(f"""cd {root}
              for directory in dev proc sys tmp {host.CACHE}; do
                  mount --rbind /$directory ./$directory
              done
              mount -t tmpfs none usr/lib/modules
              mkdir usr/lib/modules/{kernel.release}
              ln -s {kernel.headers} usr/lib/modules/{kernel.release}/build
              ln -s {common} usr/lib/modules/{kernel.release}/source""",
              host=True)
    return str(root)


def _versions(tool: str, root: str) -> dict[str, str]:
    """Return the root of each version of a tool. The best of them counts."""
    if tool not in BPF_TOOLS:
        return {"": ""}
    if host_release() == "bookworm" and tool != "funccount":
        return {"Debian 13": root, "Debian 12": ""}
    return {"Debian 13": root}


def _cheapest(bench: Bench, guest: Guest, tool: str, root: str) -> Measurement:
    runs = {release: one_call(guest, tool, root=place)
            for release, place in _versions(tool, root).items()}
    if tool in BPF_TOOLS:
        bench.note(f"{tool}: " + ", ".join(f"{run.added:,.0f} from {release}"
                                           for release, run in runs.items()))
    return min(runs.values(), key=lambda run: run.added)


@part("peers", (*STOCK, "profiler"))
def peers(bench: Bench) -> None:
    """Each tool on one small function of the kernel."""
    with bench.guest() as guest:
        tools = _tools(guest)
        root = _enter_newest(guest) if "bpftrace" in tools else ""
        runs = {tool: _cheapest(bench, guest, tool, root) for tool in tools}
    for tool, run in runs.items():
        bench.figure(f"{tool}: added to a call", run.added, Unit.INSTRUCTIONS)
        if tool != OURS:
            bench.figure(f"{tool}: against {OURS}",
                         run.added / runs[OURS].added, Unit.TIMES,
                         at_least=_FACTORS[tool])
        _report_set_up(bench, tool, run)


@part("counters")
def counters(bench: Bench) -> None:
    """The tools that only count calls, on that same function."""
    with bench.guest() as guest:
        ours = measure(guest, GETPPID, "getppid", 50000, watch=GETPPID,
                       timing="off").saw("calls")
        bench.figure(f"{OURS}, timing=off: added to a call", ours.added,
                     Unit.INSTRUCTIONS)
        root = _enter_newest(guest)
        for tool in ("bpftrace_count", "funccount"):
            run = _cheapest(bench, guest, tool, root)
            bench.figure(f"{tool}: added to a call", run.added,
                         Unit.INSTRUCTIONS)
            _report_set_up(bench, tool, run)


def _report_set_up(bench: Bench, name: str, run: Measurement) -> None:
    for step in ("attach", "detach"):
        bench.figure(f"{name}: {step}", round(run[f"{step}_ns"], -7),
                     Unit.INSTRUCTIONS)
    bench.figure(f"{name}: memory taken from the machine",
                 run["machine_bytes"] / 2**20, Unit.MIB)


@part("peer-loops", ("6.12", "profiler"))
def peer_loops(bench: Bench) -> None:
    """The tools that can hook every function, on a file and a TCP loop."""
    with bench.guest() as guest:
        for tool in (tool for tool in _tools(guest) if tool in _WIDE):
            # A run has to span several of RCU's grace periods.
            rounds = 100 if tool == "function_graph" else 600
            for load in ("file", "tcp"):
                run = measure(guest, "*", load, rounds, tool)
                bench.figure(f"{tool}: {load} loop, slowdown", run.slowdown,
                             Unit.TIMES)
            _report_set_up(bench, tool, run)


def _report_error(bench: Bench, name: str, run: Measurement,
                  truth: float) -> None:
    bench.figure(name, 100 * (run.reported / truth - 1), Unit.PERCENT)


@part("accuracy", ("6.12", "profiler"))
def accuracy(bench: Bench) -> None:
    """The error in the mean time that each tool reports."""
    with bench.guest() as guest:
        # All of a system call but its function: the way in and out.
        frame = measure(guest, "", "getppid", 100).bare
        root = _enter_newest(guest) if "bpftrace" in _tools(guest) else ""
        for tool in _tools(guest):
            rule = "kp_fixture:pmf_work" if tool == "bpftrace" else "pmf_work"
            run = min((measure(guest, rule, "work", 200, tool, "pmf_work",
                               root=place).saw("calls")
                       for place in _versions(tool, root).values()),
                      key=lambda run: abs(run.reported - _WORK))
            _report_error(bench, f"{tool}: a leaf of {_WORK} instructions",
                          run, _WORK)
            if tool not in _WIDE:
                continue
            run = measure(guest, "pmf_*", "tree", 100, tool, "pmf_top")
            _report_error(bench, f"{tool}: 14,000, with 8 hooked callees",
                          run.saw("calls"), run.bare)
            run = measure(guest, "*", "unlink", 50, tool, "__x64_sys_unlink")
            _report_error(bench, f"{tool}: unlink(), with * hooked", run,
                          run.bare - frame)
    bench.note("funclatency gives only powers of two: its error is at least "
               "the one shown")
