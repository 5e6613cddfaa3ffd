# SPDX-License-Identifier: GPL-2.0
"""Figures for each task and module, calls in flight, and slow calls."""

import pytest

from profiler import (DUMP, Dump, fixture_command, load, need_known_lengths,
                      unescape, within)

US = 1000
MS = 1000 * US

ODD_NAMES = ("a b", " lead", "new\nline", "semi;colon", '"quoted"',
             "back\\x41", "<b>&amp;", "\udcff\udcfe", "worker 42", "17",
             "#hash", "k=v id=9", "\x1b[2J")


def test_task__has_its_own_figures(guest):
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_*")
    job = guest.start("exec named_task busy 'tree 100' 'nap 5 1000000' "
                      "'stack 10' hold")
    guest.run("named_task other 'work 3 1000000' 'await 1'")
    dump = profiler.quiet_dump()

    task = dump.one("task", name="busy")
    assert (task.pid, task.calls, task.max_depth) == (job.pid, 915, 10)
    assert (task.overflows, task.unwinds, task.exited) == (0, 0, 0)
    assert within(task.cpu_ns, 1400 * US + dump.function("pmf_nap").total_ns,
                  2)
    assert within(task.sleep_ns, 5 * MS, 2)
    assert 0 < task.overhead_ns <= dump.metrics["overhead_ns"]
    assert 10 * 512 <= task.max_stack_bytes <= 10 * 512 + 4096

    other = dump.one("task", name="other")
    assert (other.pid, other.exited, other.calls) == (0, 1, 3)
    assert within(other.cpu_ns, 3 * MS, 2)
    assert other.max_stack_bytes < 4096

    rows = profiler.report().table("pid", "calls", "cpu_ns")
    assert [(row.calls, row.cpu_ns) for row in rows if row.pid == job.pid] \
        == [(915, task.cpu_ns)]


@pytest.mark.machine("smp")
def test_fork_storm__is_folded_by_name(guest):
    profiler = load(guest, fixture=False, filter="*sys_getppid", max_tasks=100)
    guest.run("fork_storm 400; usleep 200000")
    dump = profiler.quiet_dump()
    storm = dump.one("task", name="fork_storm", pid=0)
    assert (storm.calls, storm.exited) == (400, 400)
    assert not dump.losses()


@pytest.mark.full
@pytest.mark.costly
def test_fork_storm__of_new_names_takes_bounded_memory(guest):
    profiler = load(guest, fixture=False, filter="*sys_getppid")
    guest.run("fork_storm -n 2000", timeout=600)
    before = profiler.quiet_dump()
    guest.run("fork_storm -n 4000", timeout=600)
    after = profiler.quiet_dump()
    assert len(after["task"]) <= len(before["task"]) + 10
    assert after.metrics["memory_bytes"] <= \
        before.metrics["memory_bytes"] + 256 * 1024
    assert sum(task.calls for task in after["task"]) == \
        after.metrics["calls_returned"] >= 6000


def test_modules__have_totals(guest):
    guest.insmod("kp_twin")
    profiler = load(guest, filter="pmf_*,tcp_sendmsg")
    profiler.fixture("tree 100")
    guest.write("/sys/module/kp_twin/parameters/calls", "50")
    guest.run("tcp_loop 10")
    rows = {row.module: row
            for row in profiler.report().table("module", "calls", "self_ns")}
    fixture, twin = rows.pop("kp_fixture"), rows.pop("kp_twin")
    assert (fixture.calls, twin.calls) == (900, 50)
    assert within(fixture.self_ns, 1400 * US, 2)
    assert within(twin.self_ns, 150 * US, 2)
    assert [row.calls for row in rows.values()] == [20]


def test_in_flight__who_is_stuck_and_since_when(guest):
    profiler = load(guest, filter="pmf_*")
    pid, text = guest.run(f"""
        named_task stuck hold &
        echo $!
        {fixture_command("await 1")}
        sleep 10
        cat {DUMP}""").stdout.split("\n", 1)
    dump = Dump(text)
    assert [(call.depth, dump.name_of(call), dump.path(call.node))
            for call in dump["inflight"]] == \
        [(1, "pmf_hold", "pmf_hold"), (2, "pmf_held", "pmf_hold;pmf_held")]
    for call in dump["inflight"]:
        assert (call.pid, call.name, call.state) == \
            (int(pid), "stuck", "sleeping")
        assert within(call.elapsed_ns, 10**10, 2)
    rows = profiler.report().table("pid", "elapsed_ns")
    assert [row.pid for row in rows] == [int(pid)] * 2

    profiler.fixture("wake")
    assert not profiler.quiet_dump()["inflight"]


@pytest.mark.machine("icount", "smp")
def test_in_flight__a_busy_task_is_seen_too(guest):
    profiler = load(guest, filter="pmf_*")
    holder = profiler.hold(busy=True)
    calls = profiler.dump()["inflight"]
    assert [(call.pid, call.depth) for call in calls] == \
        [(holder.pid, 1), (holder.pid, 2)]
    assert calls[0].state in (("waiting",) if guest.cpus == 1 else
                              ("running", "waiting"))


def test_slow_calls__come_with_their_path_and_split(guest):
    need_known_lengths(guest)
    profiler = load(guest, filter="pmf_*,!pmf_handler", slow_ns=350 * US)
    dump = profiler.record(
        "named_task slowpoke 'work 100 1000' 'work 1 300000' "
        "'recurse 1 2 400000' 'nap 1 3000000' 'preempt 1 100000 3000000' "
        "'hardirq 1 100000 900000'")
    slow = {dump.path(call.node): call for call in dump["slow"]}
    assert len(dump["slow"]) == 5
    for path, field, truth in (("pmf_recurse", "total_ns", 800),
                               ("pmf_recurse", "self_ns", 400),
                               ("pmf_recurse;pmf_recurse", "total_ns", 400),
                               ("pmf_nap", "sleep_ns", 3000),
                               ("pmf_preempted", "wait_ns", 3000),
                               ("pmf_interrupted", "hardirq_ns", 900)):
        call = slow[path]
        # Whatever else runs meanwhile lengthens this one wait.
        percent = 5 if field == "wait_ns" else 2
        assert within(call[field], truth * US, percent), call
        assert abs(call.wall_ns - call.wall()) <= 6
        assert call.name == "slowpoke" and call.pid
        assert dump.name_of(call) == path.split(";")[-1]
        assert dump.system.start_ns < call.time_ns < dump.system.time_ns
    assert len(profiler.report().table("pid", "wall_ns")) == 5

    profiler.set(slow_ns=0)
    assert not profiler.record(fixture_command("nap 1 3000000"))["slow"]


def test_slow_calls__the_list_is_bounded(guest):
    profiler = load(guest, filter="pmf_*", slow_ns=500)
    profiler.fixture("work 20000 1000", "work 1 5000000")
    dump = profiler.quiet_dump()
    assert 0 < len(dump["slow"]) < 20000
    assert dump.losses() == {"lost_slow_calls": 20001 - len(dump["slow"])}
    assert max(call.wall_ns for call in dump["slow"]) >= 4.9 * MS
    assert dump.calls() == {"pmf_work": 20001}


def test_odd_names__stay_text(guest):
    profiler = load(guest, filter="pmf_*", slow_ns=50 * US)
    for number, name in enumerate(ODD_NAMES):
        guest.write(f"/tmp/name.{number}", name)
        guest.start(f'exec named_task "$(cat name.{number})" '
                    "'work 1 100000' hold")
    profiler.fixture(f"await {len(ODD_NAMES)}")

    dump = profiler.quiet_dump()
    for kind in ("task", "inflight", "slow"):
        assert {record.name for record in dump[kind]} == set(ODD_NAMES), kind
    tables = [table for table in profiler.report().tables
              if "pid" in table.columns]
    assert len(tables) == 3
    for table in tables:
        column = table.columns.index("name")
        assert {unescape(row[column]) for row in table.rows} == set(ODD_NAMES)

    profiler.fixture("wake")
    guest.run("sleep 1")
    assert {task.name for task in profiler.dump().find("task", exited=1)} == \
        set(ODD_NAMES)
