# SPDX-License-Identifier: GPL-2.0
"""The setting "trace", as the dump shows it."""

import re

import pytest

import recording
from profiler import DUMP, SYSFS, TREE_FILTER, Dump, load, syscall, within

# The callees of pmf_top in the order in which they return: depth and time.
MIDDLE = [("pmf_leaf", 2, 1000)] * 3 + [("pmf_middle", 1, 5000)]


def callees(dump, trace, kind="call"):
    return dump.find(kind, trace=trace.id)


def name_of(dump, record):
    return dump.name_of(dump.by_id["node"][record.node])


@pytest.mark.other_builds
def test_trace__has_the_callees_in_order_with_their_times(guest):
    profiler = load(guest, filter=TREE_FILTER, trace="pmf_top")
    other = recording.create(guest, trace="pmf_middle", filter="pmf_empty")
    profiler.fixture("tree 200")
    dump = profiler.quiet_dump()
    assert [rule.text for rule in dump.find("rule", list="trace")] == \
        ["pmf_top"]
    assert len(dump["trace"]) == dump.metrics["traces_kept"] == 128
    assert dump.metrics["traces_dropped"] == 72 and not dump.losses()
    assert within(dump.function("pmf_top").total_ns, 200 * 14000, 2)
    trace = min(dump["trace"], key=lambda each: each.wall_ns)
    calls = callees(dump, trace)
    assert [(name_of(dump, call), call.depth) for call in calls] == \
        [(name, depth) for name, depth, _ in 2 * MIDDLE]
    for call, (_, _, ns) in zip(calls, 2 * MIDDLE):
        assert within(call.total_ns, ns, 3)
    assert within(calls[7].start_ns - calls[3].start_ns, 5000, 3)

    assert other.dump().metrics["traces_kept"] == 128
    assert not other.dump()["call"]
    other.close()
    assert "trace needs" in profiler.refusal("timing", "rotate")
    profiler.set(trace="", timing="off", reset=1)
    assert "trace needs" in profiler.refusal("trace", "pmf_top")
    assert not profiler.dump()["trace"]


def test_slow_ns__keeps_slow_calls_with_their_interrupts(guest):
    profiler = load(guest, trace="pmf_interrupted,pmf_work", slow_ns=400000)
    profiler.fixture("work 50 1000", "hardirq 3 200000 300000")
    dump = profiler.quiet_dump()
    assert [dump.name_of(trace) for trace in dump["trace"]] == \
        3 * ["pmf_interrupted"]
    assert {trace.time_ns for trace in dump["trace"]} == \
        {call.time_ns for call in dump["slow"]}
    for trace in dump["trace"]:
        hit = max(callees(dump, trace, "interrupt"),
                  key=lambda each: each.wall_ns)
        assert (hit.kind, hit.depth, hit.node) == ("hardirq", 1, trace.node)
        assert 300000 <= hit.wall_ns <= trace.interrupts()
        assert 0 < hit.start_ns < 200000


def test_fold__explains_a_call_with_a_million_callees(guest):
    profiler = load(guest, filter="pmf_empty", trace="fixture_write")
    if profiler.backend != "ftrace":
        pytest.skip("a million calls take minutes on this back end")
    before = profiler.report().metrics["memory_bytes"]
    profiler.fixture("empty 1000000")
    dump = profiler.quiet_dump()
    (trace,) = dump["trace"]
    (rest,) = callees(dump, trace, "summed")
    assert rest.calls == trace.summed > 990000 and not trace.omitted
    assert rest.calls + len(callees(dump, trace)) == \
        dump.function("pmf_empty").calls >= 1000000
    assert dump.metrics["memory_bytes"] < before + 2**21


def test_errors__keeps_failed_system_calls_with_results(guest):
    unlink = syscall(guest, "unlink")
    profiler = load(guest, fixture=False)
    profiler.need_wide_filters()
    if "DEBUG_INFO_BTF" not in guest.kernel.config:
        pytest.skip("results need BTF")
    profiler.set(under=unlink, trace=unlink, errors=1, filter="*")
    guest.run("touch here; unlink here; ! unlink here")
    dump = profiler.dump()
    (trace,) = dump["trace"]
    assert (trace.result, trace.errno) == ("-2", 2)
    results = {name_of(dump, call): call.result
               for call in callees(dump, trace)}
    assert {"pointer", "0", "-2", ""} <= set(results.values()), results
    # No address is shown. A clock's reading can have 12 digits.
    assert not re.search(r"result=(-\d{10}|\d{13}|\S*ffff)", dump.text)


@pytest.mark.kasan
@pytest.mark.machine("smp")
def test_snapshots__and_resets_race_with_traces(guest):
    profiler = load(guest, filter="pmf_*", trace="pmf_top,pmf_sleeper",
                    max_trace_mb=1)
    jobs = [guest.start("named_task worker 'tree 5000'")
            for _ in range(guest.cpus)]
    guest.run(f"""cd {SYSFS}
              cat {DUMP} >/tmp/first
              echo 1 >reset
              echo pmf_middle >>trace
              cat {DUMP} >/tmp/second""")
    for job in jobs:
        job.wait()
    for dump in (Dump(guest.read("/tmp/first")),
                 Dump(guest.read("/tmp/second")), profiler.quiet_dump()):
        assert len(dump["trace"]) <= 62
        assert {name_of(dump, call) for call in dump["call"]} <= \
            {"pmf_middle", "pmf_leaf"}

    # More tasks inside than there are logs for.
    profiler.set(reset=1)
    profiler.fixture("sleepers 200", "wake")
    dump = profiler.dump()
    assert 76 <= dump.metrics["lost_traces"] == 200 - \
        dump.metrics["traces_kept"] - dump.metrics["traces_dropped"]
