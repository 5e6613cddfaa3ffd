# SPDX-License-Identifier: GPL-2.0
"""timing=rotate and timing=off: exact counts, and times that are estimates."""

import collections
from statistics import median

import pytest

import recording
from profiler import (DUMP, SYSFS, TREE_FILTER, Dump, fixture_command, load,
                      syscall, within)

MODES = ("rotate", "off")
TREE = {"pmf_top": 1, "pmf_middle": 2, "pmf_leaf": 6}
TREE_NS = {"pmf_top": 14000, "pmf_middle": 5000, "pmf_leaf": 1000}


def tree_calls(rounds):
    return {name: calls * rounds for name, calls in TREE.items()}


def holds(function, truth):
    return function.total_ns - function.total_below_ns <= truth <= \
        function.total_ns + function.total_above_ns


def check_tree_adds_up(dump):
    calls, selves = collections.Counter(), collections.Counter()
    for node in dump["node"]:
        calls[node.function] += node.calls
        selves[node.function] += node.self_ns
    for function in dump["function"]:
        assert selves[function.id] == function.self_ns, function
        assert calls[function.id] == function.calls, function


def test_setting__is_checked_and_shown(guest):
    profiler = load(guest, fixture=False)
    assert profiler.get("timing") == "all"
    assert "all, rotate or off" in profiler.refusal("timing", "some")
    profiler.set(track="slab")
    assert "track=slab" in profiler.refusal("timing", "rotate")
    profiler.set(track="net", timing="off")
    assert "timing=off" in profiler.refusal("track", "net pages")
    assert profiler.get("track") == "net"
    assert profiler.dump().settings["timing"] == "off"

    idle = profiler.report().metrics["memory_bytes"]
    profiler.set(timing="all")
    assert profiler.report().metrics["memory_bytes"] < idle - 300000


@pytest.mark.other_builds
def test_off__counts_and_says_that_it_has_no_times(guest):
    profiler = load(guest, filter="pmf_*", timing="off")
    profiler.fixture("tree 7000", "abi 100")    # fails if a result is wrong
    dump = profiler.quiet_dump()
    calls = dump.calls()
    assert tree_calls(7000).items() <= calls.items()
    assert calls["pmf_tail_last"] == calls["pmf_nine"] == 100
    assert all(function.untimed == function.calls and not function.total_ns
               for function in dump["function"])
    assert dump.metrics["calls_untimed"] == sum(calls.values())
    assert sum(task.calls for task in dump["task"]) == sum(calls.values())
    assert not dump["bucket"] and not dump.losses()

    report = profiler.report()
    assert "only counted" in report.text
    assert report.functions[0].function.startswith("pmf_leaf")


@pytest.mark.other_builds
def test_rotate__times_a_few_calls_and_estimates_the_tree(guest):
    profiler = load(guest, filter=TREE_FILTER, timing="rotate")
    profiler.fixture("tree 5000")
    dump = profiler.quiet_dump()
    assert dump.calls() == tree_calls(5000)
    assert dump.system.estimated and not dump.losses()
    assert dump.path_calls() == {"pmf_top": 5000, "pmf_top;pmf_middle": 10000,
                                 "pmf_top;pmf_middle;pmf_leaf": 30000}
    check_tree_adds_up(dump)
    for name, own_ns in (("pmf_top", 4000), ("pmf_middle", 2000),
                         ("pmf_leaf", 1000)):
        function = dump.function(name)
        assert 100 < function.calls - function.untimed < function.calls / 10
        assert within(function.total_ns, function.calls * TREE_NS[name], 3)
        assert within(function.self_ns, function.calls * own_ns, 5)
        assert holds(function, function.calls * TREE_NS[name])
        weights = sum(bucket.count
                      for bucket in dump.find("bucket", function=function.id))
        assert 0.7 * function.calls < weights <= function.calls
    assert within(sum(task.cpu_ns for task in dump["task"]), 5000 * 14000, 25)
    assert "estimates" in profiler.report().text


def test_rotate__rare_and_long_calls_are_all_timed(guest):
    profiler = load(guest, filter="pmf_*", timing="rotate")
    profiler.fixture("tree 50", "work 500 200000", "sleep 300 1000 500000")
    dump = profiler.quiet_dump()
    for name in ("pmf_top", "pmf_work"):
        assert not dump.function(name).untimed
    assert within(dump.function("pmf_work").total_ns, 500 * 200000, 1)
    sleeper = max(dump["function"], key=lambda function: function.sleep_ns)
    assert (sleeper.calls, sleeper.untimed) == (300, 0)
    assert sleeper.sleep_ns > 0.9 * 300 * 500000


def test_rotate__recursion_adds_only_the_outermost_call(guest):
    profiler = load(guest, filter="pmf_recurse", timing="rotate")
    # One estimate rests on some 50 samples, of calls that differ fourfold.
    runs = [profiler.record(fixture_command("recurse 8000 4 1000"))
            .function("pmf_recurse") for _ in range(21)]
    for function in runs:
        assert function.calls == 32000
        assert within(function.total_ns, function.self_ns, 1)
    assert within(median(run.total_ns for run in runs), 8000 * 4000, 15)


@pytest.mark.parametrize("timing", MODES)
def test_scope__under_and_pids_apply(guest, timing):
    profiler = load(guest, filter="pmf_*", timing=timing,
                    under="pmf_middle,pmf_interrupted")
    profiler.fixture("tree 1000", "work 100 100", "hardirq 100 20000 1000")
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_middle": 2000, "pmf_leaf": 6000,
                            "pmf_interrupted": 100}

    profiler.set(under="", filter="pmf_empty", reset=1)
    family = guest.start("exec family")
    profiler.fixture("await 2")
    profiler.set(pids=family.pid, filter="pmf_empty", reset=1)
    profiler.fixture("empty 200000", "wake")
    family.wait()
    assert profiler.quiet_dump().calls() == {"pmf_empty": 11111}


@pytest.mark.machine("smp")
@pytest.mark.other_builds
def test_changes__of_timing_and_filter_under_load_lose_no_call(guest):
    profiler = load(guest, filter="pmf_*", timing="rotate")
    jobs = [guest.start("named_task worker 'tree 20000'")
            for _ in range(2 * guest.cpus)]
    guest.run(f"""cd {SYSFS}
              for timing in off all rotate off rotate; do
                  echo $timing >timing
                  cat {DUMP} >/tmp/$timing.$((++turn))
              done
              echo tcp_sendmsg >>filter""")
    for job in jobs:
        job.wait()
    seen = [Dump(guest.read(f"/tmp/{name}")).calls().get("pmf_leaf", 0)
            for name in ("off.1", "all.2", "rotate.3", "off.4", "rotate.5")]
    assert seen == sorted(seen)
    dump = profiler.quiet_dump()
    made = tree_calls(20000 * len(jobs))
    missing = sum(made.values()) - sum(dump.calls().values())
    if profiler.on_graph_stacks and missing:
        # Such an fprobe misses the calls that return while it is replaced.
        assert dump.losses() == {"lost_calls": missing,
                                 "lost_no_exit": missing}
        assert missing <= 2 * len(made) * len(jobs)
    else:
        assert dump.calls() == made
        assert not dump.losses()
    assert profiler.record(fixture_command("tree 300")).calls() == \
        tree_calls(300)


def test_recordings__with_different_timings_each_see_every_call(guest):
    profiler = load(guest, filter="pmf_*", timing="rotate")
    timed = recording.create(guest, filter="pmf_middle")
    counted = recording.create(guest, filter="pmf_top", timing="off")
    absent = recording.create(guest, filter="pmf_leaf", pids=2)
    profiler.fixture("tree 2000")

    assert profiler.quiet_dump().calls() == tree_calls(2000)
    assert counted.quiet_dump().calls() == {"pmf_top": 2000}
    middle = timed.quiet_dump().function("pmf_middle")
    assert (middle.calls, middle.untimed) == (4000, 0)
    assert within(middle.total_ns, 4000 * 5000, 3)
    dump = absent.quiet_dump()
    assert not dump.calls()
    assert dump.metrics["calls_out_of_scope"] == 12000
    for channel in (timed, counted, absent):
        channel.close()


@pytest.mark.full
@pytest.mark.kasan
def test_everything__rotation_agrees_with_timing_every_call(
        guest, record_property):
    profiler = load(guest, fixture=False)
    profiler.need_wide_filters()
    profiler.set(filter="*", enable=1)
    # KASAN walks the stack at each allocation, up to the first timed call with
    # a "swap" exit. With __unwind_start() always timed, the walks are equally
    # short in each mode, so that the modes time the same work.
    unwinder = recording.create(guest, filter="__unwind_start") \
        if "KASAN" in guest.kernel.config else None

    def record(timing):
        profiler.set(timing=timing)
        return profiler.record(
            f"sh -c 'echo $$ >{SYSFS}/pids; echo 1 >{SYSFS}/reset; "
            "file_loop 1500; tcp_loop 1500'")

    every, counted = record("all"), record("off")
    # A function gets some 60 samples, so one that refills a slab can move a
    # recording's estimate by a third. The median shows whether it leans.
    rotations = [record("rotate") for _ in range(5)]
    rotated = rotations[0]
    if unwinder:
        unwinder.close()
    names = (syscall(guest, "unlink"), "shmem_mknod", "shmem_evict_inode",
             "tcp_sendmsg_locked", "tcp_recvmsg")
    apart = []
    for name in names:
        truth = every.function(name)
        estimates = [dump.function(name) for dump in rotations]
        assert {estimate.calls for estimate in estimates} == {truth.calls}
        assert truth.calls == counted.function(name).calls >= 1500
        assert holds(estimates[0], truth.total_ns), name
        usual = median(estimate.total_ns for estimate in estimates)
        record_property("figure", f"{name}: rotate reads "
                        f"{usual / truth.total_ns:.1%} of all")
        if not within(usual, truth.total_ns, 15):
            apart.append(name)
    assert rotated.metrics["calls_untimed"] > \
        0.9 * rotated.metrics["calls_returned"]
    check_tree_adds_up(rotated)

    # Nearly all of the time is on paths that exist.
    real = every.tree()
    times = [(path in real, node.self_ns)
             for path, node in rotated.tree().items()]
    assert sum(ns for known, ns in times if known) > \
        0.9 * sum(ns for _, ns in times)

    lost = rotated.losses()
    if profiler.backend == "fprobe" and (apart or lost):
        assert lost.get("lost_calls") == lost.get("lost_unseen")
        pytest.xfail(f"over 15% off: {apart}; dropped by the kernel: {lost}. "
                     "An fprobe costs ten times these functions' work")
    assert not lost
    assert not apart
