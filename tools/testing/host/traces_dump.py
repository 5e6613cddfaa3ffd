# SPDX-License-Identifier: GPL-2.0
"""Dumps with traces, made from calls whose every time is known."""

import collections
import itertools

from kprof_dumps import NASTY, Dump, bucket_of

US, MS = 10**3, 10**6
TIMES = ("total_ns", "sleep_ns", "wait_ns", "irq_ns")


def call(name, self_ns, *callees, **own):
    """Describe a call. It may have sleep_ns, wait_ns, hardirq_ns, result."""
    return name, self_ns, callees, own


class Tracing(Dump):
    def __init__(self, *traced, **system):
        super().__init__(**system)
        self.ids = itertools.count(1)
        self.now = self.system["start_ns"]
        for name in traced:
            self.add("rule", list="trace", text=name)

    def _play(self, made, above, start_ns, events, times):
        """Add a call to the tree and to events, and return its times."""
        name, self_ns, callees, own = made
        path = (*above, name)
        away = {key: own[key] for key in own if key != "result"}
        sums = collections.Counter(total_ns=self_ns, **away)
        if "hardirq_ns" in own:
            events.append(("interrupt", path, dict(
                start_ns=start_ns, wall_ns=own["hardirq_ns"], kind="hardirq")))
        for callee in callees:
            sums.update(self._play(callee, path, start_ns + sums.total(),
                                   events, times))
        self.call(name, self_ns, above=above, times=times)
        for target in (self.node(*path), self.function(name)):
            for key, ns in (sums - collections.Counter(
                    total_ns=self_ns)).items():
                target[key] += ns * times
        function = self.function(name)
        function["max_ns"] = max(function["max_ns"], sums.total())
        self.move_samples(function, self_ns, sums.total(), times)
        fields = dict(sums, start_ns=start_ns, irq_ns=sums["hardirq_ns"],
                      result=own.get("result", ""))
        if isinstance(fields["result"], int) and fields["result"] < 0:
            fields["errno"] = -fields["result"]
        events.append(("call", path, fields))
        return sums

    def move_samples(self, function, from_ns, to_ns, times):
        buckets = self.buckets[function["id"]]
        buckets[bucket_of(from_ns)] -= times
        buckets[bucket_of(to_ns)] += times
        self.buckets[function["id"]] = +buckets

    def untraced(self, made, times, above=()):
        self._play(made, above, 0, [], times)

    def traced(self, made, above=(), pid=41, name="dd", summed=()):
        """Keep a call. Its callees with a name in summed are only summed."""
        events = []
        wall_ns = self._play(made, above, 0, events, 1).total()
        self.now += wall_ns + MS
        _, top, fields = events.pop()
        trace = self.add(
            "trace", id=next(self.ids), pid=pid, name=name, time_ns=self.now,
            function=self.function(made[0])["id"], node=self.node(*top)["id"],
            wall_ns=wall_ns, self_ns=made[1], summed=0, **fields)
        sums = collections.defaultdict(collections.Counter)
        for kind, path, fields in events:
            if kind == "call" and path[-1] in summed:
                sums[path].update(calls=1, **{key: fields.get(key, 0)
                                              for key in TIMES})
                trace["summed"] += 1
                continue
            self.add(kind, trace=trace["id"], node=self.node(*path)["id"],
                     depth=len(path) - len(top) + (kind != "call"), **fields)
        for path, fields in sums.items():
            self.add("summed", trace=trace["id"], node=self.node(*path)["id"],
                     **fields)
        return trace


COPY = call("copy", 1 * US, result=0)
RECLAIM = call("reclaim", 100 * US,
               *[call(f"scan{i}", 190 * US) for i in range(10)])


def write(*in_charge, **own):
    return call("write", 2 * US, call("charge", 3 * US, *in_charge),
                *[COPY] * 4, **{"result": 4096, **own})


def traces_dump():
    """Return 996 writes of 9 us, and four slow ones with two causes."""
    dump = Tracing("write")
    dump.add("setting", name="slow_ns", value=MS)
    dump.add("setting", name="errors", value=1)
    dump.untraced(write(), 995)
    dump.traced(write(RECLAIM))
    dump.traced(write(RECLAIM, hardirq_ns=5 * US), pid=42, name=NASTY)
    dump.traced(write(RECLAIM), summed={f"scan{i}" for i in range(1, 10)})
    throttled = dump.traced(write(call("throttle", 1 * US, call(
        ("sched", "mod", 0), 1 * US, sleep_ns=4 * MS))))
    dump.add("slow", **{key: throttled[key] for key in throttled
                        if key != "id"})
    dump.traced(write(call("lookup", 1 * US, COPY, result="pointer"),
                      call("refuse", 1 * US, result=-28), result=-28))
    dump.metric("traces_kept", 5, "gauge")
    dump.metric("traces_dropped", 0)
    return dump
