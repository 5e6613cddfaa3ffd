# SPDX-License-Identifier: GPL-2.0
"""under, pids and cgroup."""

import pytest

from profiler import SYSFS, fixture_command, load, within

CGROUPS = "/sys/fs/cgroup"


def test_under__records_only_inside(guest):
    profiler = load(guest, filter="pmf_leaf,pmf_work,pmf_top",
                    under="pmf_middle")
    profiler.fixture("tree 1000", "work 10 1000")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {"pmf_middle": 2000,
                                 "pmf_middle;pmf_leaf": 6000}
    assert within(dump.function("pmf_middle").total_ns, 2000 * 5000, 2)
    assert dump.metrics["calls_out_of_scope"] == 1010
    assert not dump.losses()
    assert [rule.text for rule in dump.find("rule", list="under")] == \
        ["pmf_middle"]

    assert "pmf_nothing" in profiler.refusal("under", "pmf_nothing")
    assert profiler.get("under") == "pmf_middle"

    profiler.set(under="")
    assert profiler.record(fixture_command("tree 1")).path_calls() == \
        {"pmf_top": 1, "pmf_top;pmf_leaf": 6}


def test_under__alone_hooks_just_its_functions(guest):
    profiler = load(guest, under="pmf_p?ng")
    profiler.fixture("mutual 10 5 100", "tree 10")
    dump = profiler.quiet_dump()
    assert dump.hooked() == {"pmf_ping", "pmf_pong"}
    assert dump.calls() == {"pmf_ping": 30, "pmf_pong": 20}


def test_under__follows_the_task_and_not_the_cpu(guest):
    profiler = load(guest, filter="pmf_*", under="pmf_hold,pmf_interrupted")
    profiler.hold()
    profiler.fixture("tree 10", "hardirq 10 100000 300000", "wake")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {"pmf_hold": 1, "pmf_hold;pmf_held": 1,
                                 "pmf_interrupted": 10}
    assert within(dump.function("pmf_interrupted").total_ns, 10 * 100000, 2)


@pytest.mark.machine("icount", "smp")
def test_pids__take_threads_and_later_children(guest):
    profiler = load(guest, filter="pmf_empty")
    family = guest.start("exec family")
    profiler.fixture("await 2")
    profiler.set(pids=family.pid)
    assert profiler.get("pids") == str(family.pid)
    profiler.fixture("empty 200000", "wake")
    family.wait()
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_empty": 11111}
    assert dump.metrics["calls_out_of_scope"] == 200000

    # That they have all gone must not widen the scope.
    assert not profiler.record(fixture_command("empty 7")).calls()
    profiler.set(pids="")
    assert profiler.record(fixture_command("empty 7")).calls() == \
        {"pmf_empty": 7}


def test_pids__several_and_refusals(guest):
    profiler = load(guest, filter="pmf_empty")
    jobs = [guest.start(f"exec named_task waiter hold 'empty {calls}'")
            for calls in (1, 10, 100)]
    profiler.fixture("await 3")
    profiler.set(pids=jobs[1].pid)
    profiler.set(pids=f" {jobs[0].pid}, {jobs[2].pid}\r")
    chosen = profiler.get("pids")

    assert "31999" in profiler.refusal("pids", f"{jobs[1].pid} 31999")
    for wrong in ("sshd", "-1", "0", "99999999999999999999"):
        assert wrong in profiler.refusal("pids", wrong)
    assert profiler.get("pids") == chosen

    profiler.fixture("wake")
    for job in jobs:
        job.wait()
    assert profiler.quiet_dump().calls() == {"pmf_empty": 101}


def test_pids__are_those_of_the_writers_namespace(guest):
    profiler = load(guest, filter="pmf_empty")
    guest.write("/tmp/inside", f"""
        named_task chosen hold 'empty 5' &
        [ $! = 2 ]
        {fixture_command("await 1")}
        echo 2 >{SYSFS}/pids
        {fixture_command("empty 100")}
        {fixture_command("wake")}
        wait""")
    guest.run("unshare -pf sh -e inside")
    assert profiler.quiet_dump().calls() == {"pmf_empty": 5}


@pytest.mark.machine("icount", "smp")
def test_cgroup__and_those_below_it(guest):
    profiler = load(guest, filter="pmf_empty")
    guest.run(f"cd {CGROUPS}; mkdir -p chosen/below chosen2")
    tour = "\n".join(
        f"echo $$ >{CGROUPS}/{group}/cgroup.procs; "
        f"{fixture_command(f'empty {calls}')}"
        for group, calls in (("chosen2", 1), ("chosen", 10),
                             ("chosen/below", 100), (".", 1000)))

    for path, calls in (("/chosen", 110), (f"{CGROUPS}/chosen/below", 100),
                        ("", 1111)):
        profiler.set(cgroup=path)
        assert "/missing" in profiler.refusal("cgroup", "/missing")
        dump = profiler.record(tour)
        dump.check_ledger()
        assert dump.calls() == {"pmf_empty": calls}, path

    profiler.set(cgroup="/chosen")
    guest.run(f"cd {CGROUPS}; rmdir chosen/below chosen chosen2")
    assert not profiler.record(fixture_command("empty 1")).calls()


def test_out_of_scope__takes_a_short_way(guest):
    profiler = load(guest, filter="pmf_empty")
    recorded = profiler.fixture("empty 2000")["best_ps"]
    for setting, value in (("under", "pmf_top"), ("pids", 1)):
        profiler.set(**{setting: value})
        assert profiler.fixture("empty 2000")["best_ps"] < recorded, setting
        profiler.set(**{setting: ""})
    assert profiler.quiet_dump().calls() == {"pmf_empty": 2000}
