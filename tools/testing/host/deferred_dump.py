# SPDX-License-Identifier: GPL-2.0
"""A dump with work that was deferred twice over."""

import collections

from kprof_dumps import NASTY
from traces_dump import MS, US, Tracing, call

WORK_ROOT = ("[deferred by queue #00000001]",)
TIMER_ROOT = ("[deferred by crypt #00000002]",)
DELAY_NS = 30 * US


def _add_root(dump, root, origin, means, **fields):
    dump.function(means).update(scope=1, means=1, exit="scope")
    dump.nodes[root] = collections.defaultdict(
        int, id=len(dump.nodes) + 1, name=root[0], deferred=1,
        origin=dump.node(*origin)["id"], **fields)


def deferred_dump(times=1):
    """Return a snapshot after so many sends, each with a trace."""
    dump = Tracing("send")
    dump.system["time_ns"] += times * 10**9
    dump.add("setting", name="follow", value=1)
    dump.node("send", "queue")
    _add_root(dump, WORK_ROOT, ("send", "queue"), "[work]", callback="crypt")
    dump.node(*WORK_ROOT, "[work]", "crypt")
    _add_root(dump, TIMER_ROOT, (*WORK_ROOT, "[work]", "crypt"), "[timer]",
              callback=NASTY, context="[softirq]")
    for _ in range(times):
        send = dump.traced(call("send", 2 * US, call("check", 6 * US),
                                call("queue", 1 * US, sleep_ns=1 * US)))
        work = dump.traced(call("[work]", 5 * US, call(
            "crypt", 100 * US, sleep_ns=MS)), above=WORK_ROOT, pid=9,
            name="kworker")
        dump.untraced(call("[timer]", 7 * US), 1, above=TIMER_ROOT)
        # The hooks made the send twice as long, and it queued near its end.
        send["elapsed_ns"] = 2 * send["wall_ns"]
        work.update(elapsed_ns=work["wall_ns"], submitter=send["pid"],
                    delay_ns=DELAY_NS, time_ns=send["time_ns"] - 2 * US +
                    DELAY_NS + work["wall_ns"])
    dump.add("counter", id=1, name="slab", kind="resource", unit="bytes")
    dump.add("site", counter=1, at="crypt+0x10", events=times, live=times,
             value=64 * times, total=64 * times,
             node=dump.node(*WORK_ROOT, "[work]", "crypt")["id"])
    dump.add("error", id=1, errno=5, count=times,
             node=dump.node(*WORK_ROOT, "[work]", "crypt")["id"])
    return dump
