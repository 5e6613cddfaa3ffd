# SPDX-License-Identifier: GPL-2.0
"""follow: deferred work, under the path that deferred it."""

import collections
import json
import shlex

import pytest

import released
from live_kprof import kprof, kprof_json, saved
from profiler import DUMP, SYSFS, Dump, load, within

RUN = "/sys/module/kp_defer/parameters/run"
PAYLOAD_NS = 200_000
REARMS = 20
MEANS = {
    "work": "[work];pmd_work",
    "delayed": "[work];pmd_work",
    "kthread": "[kthread_work];pmd_kthread_work",
    "kthread_delayed": "[kthread_work];pmd_kthread_work",
    "timer": "[timer];pmd_timer",
    "hrtimer": "[hrtimer];pmd_hrtimer",
    "tasklet": "[tasklet];pmd_tasklet",
    "rcu": "[rcu];pmd_rcu",
    "task_work": "[task_work];pmd_release",
    "napi": "[softirq:napi];pmd_poll",
    "packet": "[softirq:backlog];pmd_packet",
}


def run(*commands):
    return "\n".join(f"echo {command} >{RUN}" for command in commands)


def calling(*commands):
    return "-- sh -c " + shlex.quote(run(*commands))


def start(guest, **parameters):
    guest.insmod("kp_defer")
    return load(guest, fixture=False, follow=1, **parameters)


def path(dump, node):
    """Like Dump.path(), but it goes on to the path that deferred the work."""
    if not node:
        return ""
    record = dump.by_id["node"][node]
    if record.deferred:
        return path(dump, record.origin)
    return f"{path(dump, record.parent)};{dump.name_of(record)}".lstrip(";")


def calls(dump, last="pmd_payload"):
    """Return the calls of each path that ends in this function."""
    sums = collections.Counter()
    for node in dump["node"]:
        if dump.name_of(node) == last:
            sums[path(dump, node.id)] += node.calls
    return dict(+sums)


def payload_path(command):
    return f"pmd_submit;{MEANS[command]};pmd_payload"


@pytest.mark.other_builds
def test_follow__hangs_each_means_under_its_submitter(guest):
    profiler = start(guest, filter="pmd_*,!pmd_other", under="pmd_submit")
    dump = profiler.record(run(*(f"{who}{command} 3" for command in MEANS
                                 for who in ("", "other "))))
    expected = collections.Counter()
    for command in MEANS:
        expected[payload_path(command)] += 3
    assert calls(dump) == expected
    assert dump.losses() == {}
    dump.check_ledger()

    items = 3 * len(MEANS)
    assert within(dump.function("pmd_payload").total_ns, items * PAYLOAD_NS, 1)
    assert dump.function("pmd_submit").total_ns < items * PAYLOAD_NS / 10
    assert {root.callback for root in dump.find("node", deferred=1)} >= \
        {"pmd_work", "pmd_timer", "pmd_rcu", "pmd_poll"}


@pytest.mark.one_kernel
def test_kprof__shows_deferred_time_memory_and_errors_apart(guest):
    guest.insmod("kp_defer")
    profiler = load(guest, fixture=False)
    workload = calling("leaky 4")
    assert "--follow" in kprof(guest, f"record -f 'pmd_*' {workload}").stdout
    assert calls(saved(guest)) == {}

    output = kprof(guest, "record -f 'pmd_*' --follow --errors --track slab "
                   + workload).stdout
    assert "Deferred: " in output and "Out of scope" not in output
    assert profiler.get("follow") == "0"
    work = ["pmd_submit", "[work]", "pmd_leaky_work"]
    (leak,) = [row for row in kprof_json(guest, "leaks", "kprof.dump")["leaks"]
               if row["path"] == work]
    assert leak["live"] == 4 * 512
    (error,) = kprof_json(guest, "errors", "kprof.dump")["errors"]
    assert (error["path"], error["count"]) == (work + ["pmd_fail"], 4)

    nodes = kprof_json(guest, "report", "--tree kprof.dump")["nodes"]
    (submit,) = [row for row in nodes if row["name"] == "pmd_submit"]
    (item,) = [row for row in nodes if row["parent"] == submit["id"]]
    assert (item["name"], item["deferred"]) == ("[work]", True)
    assert submit["total_ns"] < PAYLOAD_NS and not submit["sleep_ns"]
    assert submit["deferred_ns"] >= item["total_ns"] - 4 > 4 * PAYLOAD_NS
    assert item["sleep_ns"] > 3_000_000


@pytest.mark.full
@pytest.mark.parametrize("backend", ["auto", "kretprobe"])
def test_follow__folds_work_that_leads_back_to_itself(guest, backend):
    profiler = start(guest, filter="pmd_*", under="pmd_submit",
                     backend=backend)
    dump = profiler.record(run("cycle 1", "periodic 1", "other periodic 1"))
    assert calls(dump, "pmd_ping") == \
        {"pmd_submit;[work];pmd_ping": REARMS + 1}
    assert calls(dump, "pmd_pong") == \
        {"pmd_submit;[work];pmd_ping;[timer];pmd_pong": REARMS}
    assert calls(dump, "pmd_hrtimer") == \
        {"pmd_submit;[hrtimer];pmd_hrtimer": REARMS + 1}


@pytest.mark.full
def test_follow__leaves_nothing_stale(guest):
    profiler = start(guest, filter="pmd_*,!pmd_other", under="pmd_submit")
    dump = profiler.record(run(
        "other hold 1", "cancelled 1", "churn 100000", "other release 1",
        "other work 1", "other delayed 1"))
    assert calls(dump) == {} and dump.losses() == {}
    assert dump.metrics["deferred_pending"] == 0
    assert profiler.record("true")["node"] == []

    # Work that is queued or running at a reset keeps its path.
    dump = profiler.record(run("hold 1", "later 1"))
    assert dump.metrics["deferred_pending"] == 1
    dump = profiler.record(run("other release 1", "other await 1"))
    assert calls(dump) == {"pmd_submit;[work];pmd_work;pmd_payload": 1,
                           "pmd_submit;[work];pmd_held_work;pmd_payload": 1}
    dump.check_ledger()

    guest.run(run("later 1"))
    guest.rmmod("kp_defer")
    guest.insmod("kp_defer")
    guest.run(run("other delayed 1", "work 1"))
    dump = profiler.quiet_dump()
    assert calls(dump)["pmd_submit;[work];pmd_work;pmd_payload"] == 2
    roots = dump.find("node", deferred=1, callback="pmd_work")
    assert len({root.name for root in roots}) == len(roots) == 2


@pytest.mark.full
def test_follow__counts_the_items_that_do_not_fit(guest):
    profiler = start(guest, filter="pmd_many_work,hrtimer_start_range_ns",
                     under="pmd_submit")
    dump = profiler.record(run("other hold 1", "flood 100000",
                               "other release 1"))
    followed = dump.function("pmd_many_work").calls
    assert followed > 50_000
    lost = dump.losses()
    assert list(lost) == ["lost_deferred"]
    # On 7.3, a few items arm an hrtimer as they run, which may not fit either.
    timers = dump.calls().get("hrtimer_start_range_ns", 0)
    assert 0 <= lost["lost_deferred"] - (100_000 - followed) <= timers


@pytest.mark.full
@pytest.mark.parametrize("setting", ["follow", "enable"])
def test_follow__may_end_while_an_item_runs(guest, setting):
    profiler = start(guest, filter="pmd_*,!pmd_other", under="pmd_submit")
    guest.run(run("hold 1"))
    profiler.set(**{setting: 0})
    guest.run(run("other release 1", "other work 1"))
    profiler.set(**{setting: 1})
    dump = profiler.record(run("other work 1", "timer 1"))
    assert calls(dump) == {payload_path("timer"): 1}
    assert dump["inflight"] == []
    assert "timing=all" in profiler.refusal("timing", "rotate")
    guest.run(run("hold 1"))
    guest.rmmod()


@pytest.mark.full
def test_follow__is_each_recordings_own(guest):
    profiler = start(guest, filter="pmd_*", under="pmd_other")
    inner = "kprof record -q -o plain -f 'pmd_*' -a " + \
        calling("work 3", "other work 2", "other timer 1")
    kprof(guest, f"record -q -f 'pmd_*' --follow -- {inner}")
    mine = {"pmd_other;[work];pmd_work;pmd_payload": 2,
            "pmd_other;[timer];pmd_timer;pmd_payload": 1}
    assert calls(profiler.quiet_dump()) == mine
    assert calls(saved(guest)) == {**mine, payload_path("work"): 3}
    assert calls(saved(guest, "plain")) == \
        {"pmd_work;pmd_payload": 5, "[softirq];pmd_timer;pmd_payload": 1}


@pytest.mark.full
@pytest.mark.kasan
@pytest.mark.machine("smp")
@pytest.mark.parametrize("pids", ["$$", ""], ids=["chosen", "all"])
def test_follow__works_with_everything_hooked(guest, pids):
    profiler = start(guest)
    profiler.need_wide_filters()
    # Newer fprobes lose the exits of calls that return as the filter changes.
    guest.run(f"""echo {pids} >{SYSFS}/pids; echo '*' >{SYSFS}/filter
        sleep 0.2; echo 1 >{SYSFS}/reset
        {run(*(f"{command} 3" for command in MEANS))}
        cat {DUMP} >record; echo 1 >{SYSFS}/reset
        {run("cycle 1")}
        echo 0 >{SYSFS}/enable""", timeout=300)
    dump = Dump(guest.read("/tmp/record"))
    paths = calls(dump)
    assert sum(paths.values()) == 3 * len(MEANS)
    assert [name for name in paths if "pmd_submit;" not in name] == []
    assert not {"lost_no_exit", "lost_deferred"} & set(dump.losses())
    # The module reads the list of task work, which must not show as a call.
    assert not [name for name in calls(dump, "copy_from_kernel_nofault")
                if "[task_work]" in name]
    profiler.quiet_dump()


@pytest.mark.full
@pytest.mark.host
def test_released_kprof__adds_nothing_to_the_submitter(guest):
    profiler = start(guest, filter="pmd_*", under="pmd_submit")
    profiler.record(run("work 3", "cycle 1"))
    old = released.kprof(guest)
    folded = guest.run(f"{old} export --format folded record", host=True)
    lines = dict(line.rsplit(" ", 1) for line in folded.stdout.splitlines())
    assert sum(int(ns) for name, ns in lines.items()
               if name.startswith("pmd_submit")) < PAYLOAD_NS
    assert sum(map(int, lines.values())) > 4 * PAYLOAD_NS
    guest.run(f"{old} merge -o sum record record", host=True)
    rows = json.loads(guest.run(f"{old} report --json sum", host=True).stdout)
    assert {row["name"]: row["calls"] for row in rows["functions"]}[
        "pmd_payload"] == 8


@pytest.mark.full
def test_timeline__has_an_arrow_to_each_item(guest):
    guest.insmod("kp_defer")
    load(guest, fixture=False)
    kprof(guest, "record -q -f 'pmd_*' --under pmd_submit --trace pmd_submit "
          "--follow " + calling("work 2", "timer 1", "napi 1", "task_work 1"))
    events = json.loads(kprof(
        guest, "export --format chrome kprof.dump").stdout)["traceEvents"]

    def outermost_at(end):
        return max((event for event in events if event["ph"] == "X" and
                    event["tid"] == end["tid"] and
                    event["ts"] <= end["ts"] <= event["ts"] + event["dur"]),
                   key=lambda event: event["dur"])

    starts = {event["id"]: event for event in events if event["ph"] == "s"}
    arrows = [(starts[event["id"]], event) for event in events
              if event["ph"] == "f"]
    assert all(start["ts"] <= end["ts"] for start, end in arrows)
    assert [outermost_at(end)["name"] for _, end in arrows] == \
        ["[work]", "[work]", "[timer]", "[softirq:napi]", "[task_work]"]
    submitters = [outermost_at(start) for start, _ in arrows]
    assert {event["name"] for event in submitters} == {"pmd_submit"}
    assert len({event["ts"] for event in submitters}) == 5
