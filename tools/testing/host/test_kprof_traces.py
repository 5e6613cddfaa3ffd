# SPDX-License-Identifier: GPL-2.0
"""Callees and causes in kprof slow, kprof trace, and kprof diff --tree."""

import re

import pytest

from kprof_dumps import counted_dump, wrap
from traces_dump import (COPY, MS, RECLAIM, US, Tracing, call, traces_dump,
                         write)


@pytest.fixture
def traced(tmp_path):
    return traces_dump().save(tmp_path / "traced.dump")


def ranking(report):
    return [(";".join(row["path"]), row["kind"], round(row["extra_ns"]))
            for row in report["causes"]]


def causes(kprof, typical, *slow):
    dump = Tracing("f")
    dump.untraced(typical, 1000)
    for each in slow:
        dump.traced(each)
    return ranking(kprof.json("slow", "f", "-t", 1,
                              dump.save(kprof.directory / "dump")))


def graph(kprof, made, *options):
    """Return the right side of each line that kprof trace prints."""
    dump = Tracing(made[0])
    dump.traced(made)
    text = kprof.text("trace", made[0], *options,
                      dump.save(kprof.directory / "dump"))
    return re.findall(r" \| (.*)", text)[1:]


def test_slow__has_each_call_once_with_its_callees(kprof, traced):
    calls = kprof.json("slow", "write", traced)["slow_calls"]
    assert [row["wall_ns"] // US for row in calls] == [4011, 2014, 2009, 2009]
    assert calls[0]["callees"][0].items() >= dict(
        path=["write", "charge", "throttle", "sched"], calls=1, self_ns=US,
        total_ns=US, sleep_ns=4 * MS, wait_ns=0, irq_ns=0).items()
    # One of these lists its callees, and the other has only their sums.
    assert calls[2]["callees"] == calls[3]["callees"]
    assert [row["summed_calls"] for row in calls[2:]] == [0, 9]
    assert calls[3]["other_callees"] == 1
    text = kprof.text("slow", "write", traced)
    assert re.search(r"4\.00 ms  sleep +charge > throttle > sched\n", text)
    assert re.search(r"2\.00 ms  cpu +charge > reclaim\n", text)
    assert "\x1b" not in text


def test_causes__are_apart_and_end_the_report(kprof, traced):
    report = kprof.json("slow", "write", traced)
    assert ranking(report) == [
        ("write;charge;reclaim", "cpu", 1500 * US),
        ("write;charge;throttle;sched", "sleep", 1000 * US)]
    assert report["causes"][1]["detour"] == "throttle"
    assert report["compared"][0]["typical_calls"] == 996
    assert "write > charge > throttle > sched\n\nOverhead" in \
        kprof.text("slow", "write", traced)
    assert [row["kind"] for row in kprof.csv(
        "slow", "--causes", "write", traced)] == ["cpu", "sleep"]
    assert len(kprof.csv("slow", "write", traced)) == 4


def test_causes__name_the_deepest_path_and_no_ancestor(kprof):
    def f(*inner, deep_ns=US):
        return call("f", US, call("a", US, call("b", deep_ns, *inner)), COPY)

    assert causes(kprof, f(), f(deep_ns=MS + US)) == [("f;a;b", "cpu", MS)]
    assert causes(kprof, f(), f(call("rare", 10, call("work", MS)))) == \
        [("f;a;b;rare;work", "cpu", MS)]
    assert causes(kprof, f(), f(call("rare", 10, call("x", 3 * MS),
                                     call("y", MS)))) == \
        [("f;a;b;rare;x", "cpu", 3 * MS), ("f;a;b;rare;y", "cpu", MS)]
    assert causes(kprof, f(), f(call("rare", MS, wait_ns=2 * MS))) == \
        [("f;a;b;rare", "wait", 2 * MS), ("f;a;b;rare", "cpu", MS)]


def test_causes__gather_what_is_spread_thin(kprof):
    def f(**own):
        return call("f", US, call("loop", US, *[
            call(f"step{i}", US, **own) for i in range(100)]))

    assert causes(kprof, f(), f(hardirq_ns=10 * US)) == [("f;loop", "irq", MS)]


def test_causes__leave_out_what_every_call_does(kprof):
    heavy = call("heavy", 50 * MS)
    assert causes(kprof, call("f", US, heavy),
                  call("f", US, heavy, *[COPY] * 2000)) == \
        [("f;copy", "cpu", 2 * MS)]


def test_causes__do_not_depend_on_the_callers(kprof):
    dump = Tracing("write")
    dump.untraced(write(), 100, above=("one",))
    dump.traced(write(RECLAIM), above=("two",))
    dump.traced(write(RECLAIM), above=("three",))
    assert ranking(kprof.json("slow", "write", "-t", "1ms", dump.save(
        kprof.directory / "dump"))) == \
        [("write;charge;reclaim", "cpu", 2 * MS)]


def test_slow__says_how_to_get_callees(kprof, rich):
    assert "record with --trace sync" in kprof.text("slow", "sync", rich)
    assert kprof.json("slow", "sync", rich)["causes"] == []
    assert "Record with --trace" in kprof.error("trace", "sync", rich)


def test_trace__has_the_calls_in_order(kprof, traced):
    (trace,) = kprof.json("trace", "write", "-e", "enospc", traced)["traces"]
    assert (trace["pid"], trace["task"], trace["errno"]) == \
        (41, "dd", "ENOSPC")
    assert [(row["depth"], row["name"], row["start_ns"] // US,
             row["wall_ns"] // US, row["ret"]) for row in trace["calls"]] == [
        (0, "write", 0, 12, -28), (1, "charge", 2, 6, None),
        (2, "lookup", 5, 2, None), (3, "copy", 6, 1, 0),
        (2, "refuse", 7, 1, -28),
        *[(1, "copy", 8 + i, 1, 0) for i in range(4)]]
    assert trace["calls"][2]["result"] == "pointer"
    assert len(kprof.csv("trace", "write", "--errors", traced)) == 9


def test_trace__is_narrowed(kprof, traced):
    def ids(*options):
        return [row["id"] for row in
                kprof.json("trace", "write", *options, traced)["traces"]]

    assert ids() == [1, 2, 3, 4, 5]
    assert ids("-n", 2) == [2, 4] and ids("-n", 2, "-s", "wall") == [4, 2]
    assert ids("-t", "3ms") == [4] and ids("-e", "EIO") == []
    assert {row["depth"] for row in
            kprof.csv("trace", "write", "--depth", 1, traced)} == {"0", "1"}
    assert "(2 more" in kprof.text("trace", "write", traced)
    assert "No such trace. write had 1000 calls" in \
        kprof.text("trace", "write", "-t", "1s", traced)
    assert "9 short calls are not listed" in \
        kprof.text("trace", "write", "-n", 0, traced)


def test_trace__folds_runs_and_loops_but_no_outlier(kprof):
    step = call("step", US, COPY, COPY, result=1)
    made = call("f", US, *[step] * 3, call("step", MS, COPY, COPY, result=1),
                *[call("a", US), call("b", 2 * US, result=-5)] * 50, result=0)
    inner = ["    copy() = 0  /* 2 times, 2.00 us in all */",
             "  } = 1  /* step */"]
    assert graph(kprof, made) == [
        "f() {", "  step() {  /* 3 times, 9.00 us in all */", *inner,
        "  step() {", *inner,
        "  50 times {", "    a()", "    b() = -5 EIO", "  }", "} = 0  /* f */"]
    assert graph(kprof, made, "--depth", 0) == ["f() {...} = 0"]


def test_results__stay_text(kprof):
    dump = Tracing("f")
    dump.traced(call("f", US, result='1,"x":\x1b'))
    path = dump.save(kprof.directory / "dump")
    (row,) = kprof.json("trace", "f", path)["traces"][0]["calls"]
    assert (row["ret"], row["result"]) == (None, '1,"x":\x1b')
    assert '= 1,"x":\\x1b' in kprof.text("trace", "f", path)


def test_errors__shows_the_way_to_a_failure(kprof, traced, rich):
    text = kprof.text("errors", "--trace", traced)
    assert "lookup() {...} = pointer" in text
    assert "refuse() = -28 ENOSPC" in text and "reclaim" not in text
    assert len(kprof.json("errors", "--trace", "write", traced)["traces"]) == 1
    assert "No trace of such" in \
        kprof.text("errors", "--trace", "-e", 5, traced)
    assert "has no traces" in kprof.error("errors", "--trace", rich)


def test_since__keeps_the_traces_that_ended_later(kprof):
    dump = Tracing("write")
    dump.untraced(write(), 100)
    dump.system["time_ns"] = dump.traced(write(RECLAIM))["time_ns"]
    before = dump.save(kprof.directory / "before")
    dump.system["time_ns"] = dump.traced(write(), pid=7)["time_ns"]
    dump.metric("traces_kept", 2, "gauge")
    report = kprof.json("trace", "write", "--since", before,
                        dump.save(kprof.directory / "after"))
    assert [trace["pid"] for trace in report["traces"]] == [7]
    assert report["metrics"]["traces_kept"] == 1


def test_merge__keeps_the_causes(kprof, traced):
    kprof.run("merge", traced, traced, "-o", "sum")
    both = kprof.json("slow", "write", "sum")
    assert len(both["slow_calls"]) == 8
    assert ranking(both) == ranking(kprof.json("slow", "write", traced))


@pytest.mark.parametrize("line, cause", [
    ("call trace=2 node=2", "no earlier trace has that id"),
    ("call trace=1 node=1", "a node inside that trace's call"),
    ("summed node=2", "needs a trace"),
    ("trace id=2 function=1 node=2", "a node of that function")])
def test_a_broken_trace_is_refused(kprof, line, cause):
    text = wrap(["system", "function id=1 name=a", "function id=2 name=b",
                 "node id=1 function=1", "node id=2 function=2 parent=1",
                 "trace id=1 function=1 node=1", line])
    assert cause in kprof.error("report", "-", stdin=text.encode())


def test_diff__ranks_the_paths_that_changed(kprof):
    before, after = Tracing(), Tracing()
    before.untraced(call("top", US, write(call("old", MS))), 10)
    before.untraced(call("gone", US), 1)
    after.untraced(call("top", US, write(RECLAIM)), 30)
    paths = [dump.save(kprof.directory / name)
             for dump, name in ((before, "before"), (after, "after"))]
    assert ranking(kprof.json("diff", "--tree", *paths)) == [
        ("top;write;charge;reclaim", "cpu", 2 * MS),
        ("top;write;charge;old", "cpu", -MS)]
    assert ranking(kprof.json("diff", "--tree", "-f", "char*", *paths))[0] == \
        ("charge;reclaim", "cpu", 2 * MS)
    assert not ranking(kprof.json("diff", "--tree", "--min-calls", 31, *paths))
    assert "Not compared: 1 outermost" in kprof.text("diff", "--tree", *paths)
    assert "No path changed" in kprof.text("diff", "--tree", *paths[:1] * 2)
    assert "needs call paths" in kprof.error(
        "diff", "--tree", paths[0], counted_dump().save(kprof.directory / "c"))
