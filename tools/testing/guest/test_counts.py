# SPDX-License-Identifier: GPL-2.0
"""Counts equal the truth, and hooked functions do what they did."""

import pytest

from profiler import DUMP, Dump, fixture_command, load

TREE = {"pmf_top": 1, "pmf_middle": 2, "pmf_leaf": 6}


def tree_calls(rounds):
    return {name: calls * rounds for name, calls in TREE.items()}


@pytest.mark.other_builds
def test_tcp__the_first_thing_a_user_types(guest):
    profiler = load(guest, fixture=False, filter="tcp_*")
    guest.run("tcp_loop 150")
    report = profiler.report()
    rows = {row.function: row for row in report.functions}
    # Link-time optimisation inlines the other two into their usual callers.
    outer = () if "LTO" in guest.kernel.config else ("tcp_sendmsg",
                                                     "tcp_recvmsg")
    for name in ("tcp_sendmsg_locked", *outer):
        assert rows[name].calls == 300
        assert 0 < rows[name].self_ns < rows[name].total_ns
    assert rows["tcp_v4_connect"].calls == 1
    assert rows["tcp_v4_rcv"].calls >= 300
    assert report.metrics["functions_hooked"] > 200
    assert report.metrics["lost_calls"] == 0


@pytest.mark.machine("icount", "smp")
@pytest.mark.other_builds
def test_calling_convention__results_and_counts(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("abi 1000")    # fails if a result is wrong
    dump = profiler.quiet_dump()
    assert dump.calls() == dict.fromkeys((
        "pmf_tail_first", "pmf_tail_next", "pmf_tail_last", "pmf_six",
        "pmf_nine", "pmf_variadic", "pmf_pair", "pmf_by_value"), 1000)
    assert dump.path_calls()["pmf_tail_first;pmf_tail_next;pmf_tail_last"] \
        == 1000
    assert not dump.losses()


@pytest.mark.machine("smp")
def test_cpus__their_shares_add_up(guest):
    profiler = load(guest, filter="pmf_*,tcp_sendmsg,tcp_recvmsg")
    jobs = [guest.start(f"taskset {1 << cpu:x} sh -ec 'tcp_loop 100; "
                        f"named_task worker \"tree {1000 << cpu}\"'")
            for cpu in range(guest.cpus)]
    for job in jobs:
        job.wait()
    dump = profiler.quiet_dump()
    assert dump.calls() == {**tree_calls(15000), "tcp_sendmsg": 800,
                            "tcp_recvmsg": 800}
    assert dump.path_calls()["pmf_top;pmf_middle;pmf_leaf"] == 90000
    assert not dump.losses()


@pytest.mark.machine("smp")
@pytest.mark.other_builds
def test_snapshots__under_load_add_up(guest):
    profiler = load(guest, filter="pmf_*")
    guest.run(f"""
        for _ in 1 2 3; do
            (while [ ! -e stop ]; do
                {fixture_command("tree 500")}
                echo >>batches
            done) &
        done
        for i in $(seq 20); do cat {DUMP} >dump.$i; usleep 20000; done
        touch stop
        wait""")
    rounds = 500 * len(guest.read("/tmp/batches"))
    dumps = [Dump(guest.read(f"/tmp/dump.{i + 1}")) for i in range(20)]
    dumps.append(profiler.quiet_dump())

    for name in TREE:
        rows = [dump.function(name) for dump in dumps]
        assert len({row.calls for row in rows}) > 2, "there was no load"
        for field in ("calls", "self_ns", "total_ns", "wait_ns", "max_ns"):
            series = [row[field] for row in rows]
            assert series == sorted(series), (name, field)
    for metric in dumps[0].find("metric", kind="counter"):
        series = [dump.metrics[metric.name] for dump in dumps]
        assert series == sorted(series), metric.name
    assert dumps[-1].calls() == tree_calls(rounds)
    assert not dumps[-1].losses()


@pytest.mark.machine("smp")
def test_offline_cpu__no_sum_falls(guest):
    profiler = load(guest, filter="pmf_*")
    online = "/sys/devices/system/cpu/cpu3/online"
    work = "taskset 8 named_task worker 'tree 100'"
    guest.run(work)
    before = profiler.quiet_dump()
    guest.write(online, "0")
    after = profiler.quiet_dump()
    assert after.system.cpus == 3
    assert after.calls() == tree_calls(100)
    for kind in ("function", "node", "bucket"):
        assert after[kind] == before[kind]
    guest.write(online, "1")
    guest.run(work)
    assert profiler.quiet_dump().calls() == tree_calls(200)


@pytest.mark.full
@pytest.mark.machine("smp")
@pytest.mark.costly
def test_everything_hooked__load_hotplug_and_unload(guest):
    profiler = load(guest)
    profiler.need_wide_filters()
    listed = guest.run("grep -vc __ftrace_invalid "
                       "/sys/kernel/tracing/available_filter_functions")
    profiler.set(filter="*")
    metrics = profiler.report().metrics
    hooked, offered = metrics["functions_hooked"], int(listed.stdout)
    print(f"{hooked} of {offered} functions are hooked")
    assert hooked > 0.95 * offered
    # The profiler's own few are neither. Debian's 6.1 offers under 40,000.
    assert offered - 10 <= hooked + metrics["functions_skipped"] <= offered
    assert hooked > 40000 or offered < 40000

    guest.run(f"""
        file_loop 100 & tcp_loop 100; wait $!
        echo 0 >/sys/devices/system/cpu/cpu1/online
        tcp_loop 50
        echo 1 >/sys/devices/system/cpu/cpu1/online
        taskset 2 tcp_loop 50
        {fixture_command("abi 10")}""", timeout=300)
    profiler.set(enable=0)
    dump = profiler.quiet_dump()
    calls = dump.calls()
    assert (calls["tcp_sendmsg"], calls["pmf_nine"]) == (400, 10)
    assert calls["vfs_unlink"] == 100
    assert len(calls) > 1000
    for function in dump["function"]:
        assert function.max_ns <= dump.metrics["elapsed_ns"], function
    assert not [name for name in calls if ".cold" in name]

    profiler.set(enable=1)
    guest.run("file_loop 10")
    guest.rmmod()
    guest.run("file_loop 10; tcp_loop 10")
