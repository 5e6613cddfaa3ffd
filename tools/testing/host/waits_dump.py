# SPDX-License-Identifier: GPL-2.0
"""A dump with wakers, a chain of them, and waits for locks."""

from kprof_dumps import NASTY
from traces_dump import MS, US, Tracing, call

COMMIT = ("fsync", "wait_commit")


def waits_dump(times=1):
    """Return a snapshot after so many rounds of the same waits."""
    def wait(path, count, sleep_ns, record="wait", **more):
        for key in "waker_node", "holder_node":
            if key in more:
                more[key] = dump.node(*more[key])["id"]
        return dump.add(record, id=len(dump.records) + 1, count=count * times,
                        node=dump.node(*path)["id"] if path else 0,
                        sleep_ns=sleep_ns * times, **more)

    def cause(one, other, count, sleep_ns):
        dump.add("wait_cause", wait=one["id"], cause=other["id"],
                 count=count * times, sleep_ns=sleep_ns * times)

    dump = Tracing("fsync", time_ns=(2 + times) * 10**9)
    dump.add("setting", name="track", value="locks wakeups")
    dump.add("setting", name="slow_ns", value=MS)
    dump.call("commit", US, ("wake_up", US), times=times)
    dump.call("hold", US, times=times)
    dump.call("take", US, ("schedule", US), times=times)
    dump.call("end_io", US, above=("[hardirq]",), times=times)
    journal = wait(COMMIT, 2, 10 * MS, name="dd", waker="jbd2", blind=times,
                   waker_node=("commit", "wake_up"))
    data = wait(("fsync",), 2, 4 * MS, name="dd", waker="[hardirq]",
                by_interrupt=1, handler="disk_irq", handler_module="disk",
                waker_node=("[hardirq]", "end_io"))
    worker = wait((), 8, 16 * MS, name="jbd2", waker="kworker",
                  handler="flush")
    timer = wait((), 8, 12 * MS, name="kworker", waker="[softirq]",
                 by_interrupt=1, handler="tick")
    cause(journal, worker, 4, 8 * MS)
    cause(journal, timer, 1, 100 * US)
    cause(worker, timer, 8, 12 * MS)

    mutex = dict(name=NASTY, lock="big_lock", lock_module="mod", kind="mutex")
    wait(("take", "schedule"), 3, 3 * MS, waker="queued", holder="hog",
         holder_node=("hold",), **mutex)
    wait(("take",), 3, 3 * MS, "lock_wait", wall_ns=5 * MS * times, **mutex)
    wait(("take",), 9, 0, "lock_wait", wall_ns=MS * times, name="dd",
         lock="spinlock#7", kind="spinlock")
    dump.add("counter", id=1, name="locks_path_wait_ns", kind="sum", unit="ns")
    dump.add("site", counter=1, node=dump.node("take")["id"],
             events=12 * times, value=6 * MS * times)

    trace = dump.traced(call("fsync", US, call("wait_commit", US,
                                               sleep_ns=5 * MS),
                             sleep_ns=2 * MS))
    trace |= dict(woken=journal["id"], woken_ns=5 * MS, sleeps=3)
    dump.add("sleep", trace=trace["id"], wait=journal["id"], waker_pid=77,
             start_ns=2 * MS + US, sleep_ns=5 * MS)
    dump.add("sleep", trace=trace["id"], wait=data["id"], sleep_ns=2 * MS)
    return dump
