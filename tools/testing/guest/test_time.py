# SPDX-License-Identifier: GPL-2.0
"""Times are true. On the instruction clock, the fixture's are known."""

import pytest

from profiler import (TREE_FILTER, fixture_command, load, need_known_lengths,
                      syscall, within)

US = 1000
CALLS = 100


def check_tree(profiler, percent=2):
    profiler.fixture("tree 1000")
    dump = profiler.quiet_dump()
    for path, calls, made, own, total in (
            ("pmf_top", 1000, 2000, 4, 14),
            ("pmf_top;pmf_middle", 2000, 6000, 2, 5),
            ("pmf_top;pmf_middle;pmf_leaf", 6000, 0, 1, 1)):
        function = dump.function(path.split(";")[-1])
        assert function.calls_made == made
        for record in (function, dump.tree()[path]):
            assert record.calls == calls
            assert within(record.self_ns / calls, own * US, percent), path
            assert within(record.total_ns / calls, total * US, percent), path
            assert record.sleep_ns == 0
    return dump


def check_self_times_add_up(dump, may_clamp=False):
    roots = sum(node.total_ns for node in dump.find("node", parent=0))
    rounding = len(dump["node"])
    for kind in ("node", "function"):
        own = sum(record.self_ns for record in dump[kind])
        assert abs(own - roots) <= rounding + dump.metrics["clamped_ns"], kind
        assert may_clamp or within(own, roots, 1), kind


@pytest.mark.other_builds
def test_tree__self_and_total(guest):
    check_self_times_add_up(check_tree(load(guest, filter=TREE_FILTER)))


@pytest.mark.full
@pytest.mark.machine("icount", cmdline="tsc=unstable")
def test_tree__where_the_tsc_is_unstable(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86 has a TSC")
    profiler = load(guest, filter=TREE_FILTER)
    dump = check_tree(profiler, 3 if profiler.on_graph_stacks else 2)
    assert dump.system.clock == "monotonic"


def test_recursion__ten_deep(guest):
    profiler = load(guest, filter="pmf_recurse,pmf_ping,pmf_pong")
    profiler.fixture("recurse 200 10 2000", "mutual 200 10 2000")
    dump = profiler.quiet_dump()
    for name, own, total in (("pmf_recurse", 20, 20), ("pmf_ping", 10, 20),
                             ("pmf_pong", 10, 18)):
        function = dump.function(name)
        assert within(function.self_ns / 200, own * US, 2), name
        assert within(function.total_ns / 200, total * US, 2), name
    check_self_times_add_up(dump)


def test_empty_function__reads_as_next_to_nothing(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("empty 100000")
    dump = profiler.quiet_dump()
    empty = dump.function("pmf_empty")
    assert empty.calls == 100000
    assert empty.total_ns / empty.calls <= 15
    assert empty.self_ns / empty.calls <= 15
    assert empty.min_total_ns <= 15
    assert empty.max_total_ns <= empty.max_ns < 10**8


def test_overhead__gives_back_the_raw_times(guest):
    profiler = load(guest)
    bare = profiler.fixture("tree 2000")["ns"]
    profiler.set(filter="pmf_*")
    profiler.fixture("tree 10")
    dump = profiler.record(fixture_command("tree 2000"))
    hooked = profiler.fixture()["ns"]
    assert within(dump.metrics["overhead_ns"], hooked - bare, 10)

    top = dump.function("pmf_top")
    inner, outer = (dump.metrics[f"cost_{top.exit}_{side}_ps"] / 1000
                    for side in ("inner", "outer"))
    assert inner > 0 and outer > 0
    assert within(top.wall() + top.overhead_ns + outer * top.calls, hooked, 2)
    assert 0 < dump.metrics["noise_floor_ns"] < inner + outer


def run_100_and_300(profiler, command, name):
    profiler.fixture(f"{command} 5 {100 * US} {300 * US}")
    dump = profiler.record(
        fixture_command(f"{command} {CALLS} {100 * US} {300 * US}"))
    function = dump.function(name)
    assert function.calls == CALLS
    assert within(function.total_ns / CALLS, 100 * US, 2), function
    assert within(function.self_ns / CALLS, 100 * US, 2), function
    node = dump.tree()[name]
    assert (node.total_ns, node.wall()) == (function.total_ns, function.wall())
    return dump, function


@pytest.mark.parametrize("command, context", (
    ("hardirq", "hardirq"), ("softirq", "softirq"), ("tasklet", "softirq"),
    ("nmi", "nmi")))
@pytest.mark.other_builds
def test_interrupt__is_not_charged_to_whom_it_hits(guest, command, context):
    if command == "nmi" and guest.kernel.arch != "amd64":
        pytest.skip("the fixture raises NMIs on x86 only")
    if command == "softirq" and "PREEMPT_RT" in guest.kernel.config:
        pytest.skip("a thread runs soft timers here, which is preemption")
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_interrupted")
    field = f"{context}_ns"

    _, function = run_100_and_300(profiler, command, "pmf_interrupted")
    assert within(function[field] / CALLS, 300 * US, 2), function
    (row,) = profiler.report().functions
    assert row.irq_ns == function.interrupts()

    if command == "nmi" and profiler.backend == "kretprobe":
        return      # kprobes keep out of NMIs
    profiler.append("filter", "pmf_handler")
    dump, function = run_100_and_300(profiler, command, "pmf_interrupted")
    assert within(function[field] / CALLS, 300 * US, 2), function
    assert function.calls_made == 0
    assert dump.path_calls() == {"pmf_interrupted": CALLS,
                                 f"[{context}];pmf_handler": CALLS}
    handler = dump.function("pmf_handler")
    assert within(handler.total_ns / CALLS, 300 * US, 2), handler
    assert dump.tree()[f"[{context}]"].total_ns == handler.total_ns
    check_self_times_add_up(dump)


@pytest.mark.other_builds
def test_sleep__is_not_cpu_time(guest):
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_*")
    _, function = run_100_and_300(profiler, "sleep", "pmf_sleep")
    assert within(function.sleep_ns / CALLS, 300 * US, 2), function
    assert function.wait_ns > 0
    assert within(function.sleep_ns + function.wait_ns,
                  profiler.fixture()["away_ns"], 2)


@pytest.mark.other_builds
def test_preemption__is_waiting(guest):
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_*")
    _, function = run_100_and_300(profiler, "preempt", "pmf_preempted")
    assert within(function.wait_ns / CALLS, 300 * US, 2), function
    assert function.sleep_ns == 0


def test_idle__a_halted_cpu_is_asleep(guest):
    profiler = load(guest, filter="do_idle")
    profiler.fixture("nap 2 1000000")
    dump = profiler.record(fixture_command("nap 20 50000000"))
    idle = dump.function("do_idle")
    assert idle.sleep_ns > 0.9 * 10**9, idle
    assert idle.total_ns < 0.02 * 10**9, idle


def test_extremes__of_total_and_self(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("recurse 1 1 50000", "recurse 1 4 20000",
                     "recurse 1 1 5000")
    function = profiler.quiet_dump().function("pmf_recurse")
    for field, truth in (("min_self_ns", 5), ("max_self_ns", 50),
                         ("min_total_ns", 5), ("max_total_ns", 80)):
        assert within(function[field], truth * US, 2), field
    assert function.max_ns >= function.max_total_ns


@pytest.mark.parametrize("command, times", (
    ("work", (100, 3 * US, 50 * US, 2000 * US, 10000 * US)),
    ("nap", (2 * 10**5, 10**6, 2 * 10**7, 10**9, 70 * 10**9))),
    ids=("work", "nap"))
def test_histogram__percentiles(guest, command, times):
    if command == "nap":
        need_known_lengths(guest)
    profiler = load(guest, filter="pmf_*")
    # These are wall times, so let the work that loading deferred end first.
    guest.run("sleep 2")
    profiler.fixture(*(f"{command} {calls} {ns}" for calls, ns in
                       zip((600, 350, 45, 4, 1), times)))
    dump = profiler.quiet_dump()
    function = dump.function(f"pmf_{command}")
    assert sum(bucket.count for bucket in dump["bucket"]) == 1000
    for percent, truth in zip((50, 90, 99, 99.9, 100), times):
        assert within(dump.percentile(function, percent), truth, 13), percent
    assert within(function.max_ns, times[4], 2)
    (row,) = profiler.report().functions
    assert within(row.p99_ns, times[2], 13)
    assert row.max_ns == function.max_ns

    for bucket in dump["bucket"]:
        width = 1 << max(bucket.lo.bit_length() - 3, 0)
        assert (bucket.lo % width, bucket.hi) == (0, bucket.lo + width - 1)
    starts = [bucket.lo for bucket in dump["bucket"]]
    assert starts == sorted(set(starts))


@pytest.mark.costly
def test_system_calls__read_the_same_with_everything_hooked(guest):
    entries = {"unlink": syscall(guest, "unlink"),
               "write": syscall(guest, "write"),
               "send": syscall(guest, "sendto")}
    profiler = load(guest, fixture=False, filter=",".join(entries.values()))
    profiler.need_wide_filters()

    def measure():
        times, costs = {}, {}
        for kind, name in entries.items():
            dump = profiler.record(f"syscall_loop {kind} 2000")
            function = dump.function(name)
            assert 2000 <= function.calls <= 2003
            times[kind] = function.total_ns / function.calls
            costs[kind] = dump.metrics["overhead_ns"] / function.calls
        return times, costs

    alone, _ = measure()
    profiler.set(filter="*")
    among_all, costs = measure()
    print(f"alone: {alone}\nwith * hooked: {among_all}\noverhead: {costs}")
    for kind in entries:
        if profiler.backend == "ftrace":
            assert within(among_all[kind], alone[kind], 10), kind
        else:
            # The kernel's part of a probe varies from call to call.
            assert abs(among_all[kind] - alone[kind]) <= costs[kind] / 100

    profiler.set(under=entries["unlink"])
    dump = profiler.record("syscall_loop unlink 200")
    assert len(dump.calls()) > 30
    assert dump.metrics["lost_calls"] == 0
    check_self_times_add_up(dump, may_clamp=profiler.backend != "ftrace")


def test_percentiles__lie_within_the_extremes(guest):
    profiler = load(guest, filter="pmf_work")
    profiler.fixture("work 100 20000")
    work = profiler.quiet_dump().function("pmf_work")
    assert within(work.min_ns, 20 * US, 2)
    (row,) = profiler.report().functions
    assert work.min_ns <= row.p99_ns <= work.max_ns


def test_wait__begins_when_the_waker_does(guest):
    """A stack trace in the waker stands in for an IPI and an idle exit."""
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_nap")
    trigger = "/sys/kernel/tracing/events/sched/sched_waking/trigger"

    def waited():
        dump = profiler.record(fixture_command("nap 20 1000000"))
        return dump.function("pmf_nap").wait_ns / 20

    usual = waited()
    guest.write(trigger, "stacktrace")
    slowed = waited()
    guest.write(trigger, "!stacktrace", append=True)
    assert slowed > usual + 1000


@pytest.mark.full
@pytest.mark.backends("auto")
@pytest.mark.machine("icount", cmdline="tsc=unstable")
def test_slow_clock__refuses_a_wide_filter(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86 falls back on the HPET")
    profiler = load(guest, filter="pmf_*")
    assert "too many for the clock source hpet" in \
        profiler.refusal("filter", "*")
    profiler.fixture("tree 1")
    assert profiler.quiet_dump().calls()["pmf_leaf"] == 6


@pytest.mark.full
@pytest.mark.backends("auto")
def test_slow_clock__stops_a_wide_filter_when_the_tsc_goes_bad(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86 falls back on the HPET")
    guest.reusable = False
    profiler = load(guest, filter="tcp_*,ip*,inet*")
    guest.run(f"{fixture_command('break_tsc')}; sleep 2.5")
    assert profiler.get("enable") == "0"
    assert profiler.get("error").startswith("profiling stopped")
    assert "too many for the clock source hpet" in profiler.get("error")
