# SPDX-License-Identifier: GPL-2.0
"""The files in /proc/net: what they hold, and how they read."""

import pytest

from profiler import (DUMP, METRICS, TREE_FILTER, Dump, Report,
                      fixture_command, load, within)

MOVING = {"time_ns", "elapsed_ns", "memory_bytes"}


def test_report__agrees_with_the_dump(guest):
    profiler = load(guest, filter="pmf_*,tcp_sendmsg")
    profiler.fixture("tree 100", "nap 3 100000", "hardirq 5 20000 30000")
    guest.run("tcp_loop 5")
    profiler.set(enable=0)
    report, dump = profiler.report(), profiler.quiet_dump()

    assert report.metrics.keys() == dump.metrics.keys()
    for name in report.metrics.keys() - MOVING:
        assert report.metrics[name] == dump.metrics[name], name
    assert all(metric.help for metric in dump["metric"])

    columns = report.tables[0].columns
    assert (columns[0], columns[-1]) == ("calls", "function")
    own = [row.self_ns for row in report.functions]
    assert own == sorted(own, reverse=True)
    assert len(own) == len(dump.calls()) == 7
    for row in report.functions:
        function = dump.function(row.function.split()[0])
        assert row.function == function.name + \
            (f" [{function.module}]" if function.module else "")
        assert row.irq_ns == function.interrupts()
        for field in ("calls", "self_ns", "total_ns", "sleep_ns", "wait_ns",
                      "max_ns"):
            assert row[field] == function[field], field


@pytest.mark.machine("smp")
def test_dump__describes_the_system_and_each_cpu(guest):
    profiler = load(guest, filter="pmf_*,!pmf_leaf", slow_ns=10**9)
    guest.run("taskset 2 named_task a 'empty 10'\n"
              "taskset 8 named_task b 'empty 300'")
    dump = profiler.quiet_dump()
    release, machine, now = guest.run("uname -rm; date +%s").stdout.split()
    system = dump.system
    assert (system.release, system.machine, system.cpus, system.backend) == \
        (release, machine, guest.cpus, profiler.backend)
    assert system.version == guest.read("/run/src/VERSION").strip()
    assert abs(system.realtime_ns / 1e9 - int(now)) < 60
    assert dump.settings["slow_ns"] == str(10**9)
    assert [(rule.list, rule.text) for rule in dump["rule"]] == \
        [("filter", "pmf_*"), ("filter", "!pmf_leaf")]
    assert dump.metrics["functions_hooked"] == \
        len(dump.find("function", hooked=1))

    entered = dump.one("metric", name="calls_entered")
    assert {share.cpu: share.value
            for share in dump.find("cpu", metric=entered.id)} == \
        {1: 10, 3: 300}

    guest.rmmod()
    guest.insmod()
    assert profiler.dump().system.load != system.load


def test_tree__has_each_path_once(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("paths 3 2000")
    dump = profiler.quiet_dump()
    assert not dump.losses()
    assert dump.path_calls() == {
        ";".join(["pmf_paths", *("pmf_right" if bit == "1" else "pmf_left"
                                 for bit in f"{node:b}"[1:])]): 3
        for node in range(1, 2001)}
    assert len(dump["node"]) == len(dump.tree())


def test_tree__when_full_leaves_the_functions_exact(guest):
    profiler = load(guest, max_nodes=1024,
                    filter=f"{TREE_FILTER},pmf_paths,pmf_left,pmf_right")
    profiler.fixture("paths 2 5001", "tree 1000")
    dump = profiler.quiet_dump()
    assert dump.calls() == {
        "pmf_paths": 2, "pmf_left": 5000, "pmf_right": 5000,
        "pmf_top": 1000, "pmf_middle": 2000, "pmf_leaf": 6000}
    for name, own, total in (("pmf_top", 4, 14), ("pmf_middle", 4, 10),
                             ("pmf_leaf", 6, 6)):
        assert within(dump.function(name).self_ns, own * 10**6, 2)
        assert within(dump.function(name).total_ns, total * 10**6, 2)

    paths = dump.path_calls()
    cut = {path: calls for path, calls in paths.items()
           if path.startswith("[truncated];")}
    assert cut["[truncated];pmf_leaf"] == 6000
    assert 900 < len(paths) - len(cut) <= 1024
    assert sum(paths.values()) == 19002
    assert dump.losses() == {"lost_paths": sum(cut.values())}

    dump = profiler.record(fixture_command("tree 1"))
    assert dump.path_calls()["pmf_top;pmf_middle;pmf_leaf"] == 6


@pytest.mark.full
@pytest.mark.costly
def test_tree__holds_a_quarter_of_a_million_paths(guest):
    profiler = load(guest, filter="pmf_*")
    for _ in range(60):     # the pool grows between rounds
        guest.run(f"{fixture_command('paths 1 250000')}; sleep 1")
        if profiler.report().metrics["nodes"] >= 250000:
            break
    dump = profiler.quiet_dump()
    assert sum(not path.startswith("[") for path in dump.tree()) == 250000


@pytest.mark.parametrize("path, parse", ((METRICS, Report), (DUMP, Dump)),
                         ids=("metrics", "dump"))
def test_reader__sees_one_snapshot(guest, path, parse):
    profiler = load(guest, filter="pmf_*,vfs_read")
    profiler.fixture("paths 1 200")
    parse(guest.run(f"reread {path}").stdout)

    guest.run(f"""
        exec 3<{path}
        dd bs=7 count=1 <&3 >held 2>/dev/null
        {fixture_command("empty 100000")}
        cat {path} >fresh
        cat <&3 >>held""")
    held, fresh = (parse(guest.read(f"/tmp/{name}")).metrics["calls_returned"]
                   for name in ("held", "fresh"))
    assert held < 100000 <= fresh - held


def test_rmmod__with_the_files_open(guest):
    load(guest, filter="pmf_*")
    guest.run(f"""
        exec 3<{METRICS} 4<{DUMP} 5>>/sys/kernel/prof_metrics/filter
        dd bs=7 count=1 <&4
        printf '%4096s' pmf_ >&5
        rmmod prof_metrics
        cat <&3 || true
        cat <&4 || true
        if echo top >&5; then exit 1; fi
        test ! -e {DUMP}""")
