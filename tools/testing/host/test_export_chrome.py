# SPDX-License-Identifier: GPL-2.0
"""kprof export --format chrome, and traces through merge."""

import collections
import json

from traces_dump import US, Tracing, call, traces_dump


def timeline(kprof, dump):
    path = dump.save(kprof.directory / "dump") if hasattr(dump, "save") \
        else dump
    result = kprof.run("export", "--format", "chrome", path)
    return json.loads(result.stdout)["traceEvents"], result.stderr


def slices(events):
    """Return the start and end in ns, the track and the name of each call."""
    return [(round(1000 * each["ts"]),
             round(1000 * (each["ts"] + each["dur"])), each["tid"],
             each["name"]) for each in events if each["ph"] == "X"]


def paths(events):
    """Nest the calls as a reader does, and return the time of each path."""
    stacks = collections.defaultdict(list)
    times = collections.Counter()
    for start, end, track, name in slices(events):
        stack = stacks[track]
        while stack and stack[-1][0] <= start:
            stack.pop()
        assert not stack or end <= stack[-1][0]
        stack.append((end, name))
        times[";".join(name for _, name in stack)] += end - start
    return times


def test_chrome__has_each_call_on_its_tasks_track(kprof):
    events, notes = timeline(kprof, traces_dump())
    times = paths(events)
    assert times["write;charge;reclaim"] == 3 * 2000 * US
    assert times["write;charge;reclaim;scan1"] == 2 * 190 * US
    assert times["write;charge;throttle;sched"] == 4001 * US
    assert times["write;copy"] == 20 * US
    assert times["write;[hardirq]"] == 5 * US
    assert "9 short callees were only summed up" in notes
    names = {each["tid"]: each["args"]["name"] for each in events
             if each["name"] == "thread_name"}
    assert names[41] == "dd" and names[42].startswith("=a b\\x0a;")
    assert [each["args"]["errno"] for each in events
            if "errno" in each["args"]] == ["ENOSPC"] * 2


def test_chrome__calls_nest_although_their_times_are_a_little_off(kprof):
    dump = Tracing("top")
    trace = dump.traced(call("top", 0, call("a", 100), call("b", 100)))
    dump.records[-1][1]["start_ns"] += 7
    again = dump.traced(call("top", 0, call("a", 100)))
    again.update(time_ns=trace["time_ns"] + 90, total_ns=98)
    dump.traced(call("top", 50), above=("[hardirq]",))["time_ns"] = \
        trace["time_ns"] - 10
    events, _ = timeline(kprof, dump)
    assert paths(events) == {"top": 348, "top;a": 198, "top;b": 100}
    assert "[hardirq] on CPU 0" in str(events)


def test_chrome__calls_nest_for_a_reader_that_adds_doubles(kprof):
    dump = Tracing("top")
    dump.traced(call("top", 0, *[call("outer", ns, call("last", 3 * ns))
                                 for ns in range(1, 100)]))
    events = [each for each in timeline(kprof, dump)[0] if each["ph"] == "X"]
    ends = [each["ts"] + each["dur"] for each in events]
    assert ends[1::2] == ends[2::2] and ends[0] == ends[-1]


def test_chrome__the_callees_of_a_lost_call_go_to_its_caller(kprof):
    dump = Tracing("top")
    dump.traced(call("top", 5, call("lost", 5, call("a", 10)),
                     call("next", 20, call("b", 30))))
    del dump.records[3]
    assert paths(timeline(kprof, dump)[0]) == {
        "top": 70, "top;a": 10, "top;next": 50, "top;next;b": 30}


def test_chrome__needs_traces(kprof, rich):
    assert "Record with --trace" in kprof.error("export", "-F", "chrome", rich)


def test_merge__puts_the_runs_traces_one_after_another(kprof):
    dump = traces_dump().save(kprof.directory / "one")
    kprof.run("merge", dump, dump, "-o", "sum")
    one, both = timeline(kprof, dump)[0], timeline(kprof, "sum")[0]
    assert paths(both) == paths(one) + paths(one)
    assert slices(both)[len(slices(one))][0] == slices(one)[0][0] + 2 * 10**9
