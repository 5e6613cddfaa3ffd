# SPDX-License-Identifier: GPL-2.0
"""The frame stack: many of them, deep ones, and calls that never return."""

import pytest

from profiler import SYSFS, fixture_command, has_known_lengths, load, within

pytestmark = [pytest.mark.kasan, pytest.mark.other_builds]


def sleep_and_wake(guest, count):
    profiler = load(guest, filter="pmf_*")
    if profiler.backend == "kretprobe" and count > 4096:
        pytest.skip("a kretprobe's pool holds at most 4,096 calls")
    profiler.fixture(f"sleepers {count}")
    asleep = profiler.quiet_dump()
    assert not asleep.losses()
    assert asleep.metrics["calls_in_flight"] == count
    assert len({call.pid for call in asleep["inflight"]}) == count
    assert not asleep.calls()

    profiler.fixture("wake")
    woken = profiler.quiet_dump()
    assert woken.calls() == {"pmf_sleeper": count}
    assert not woken["inflight"] and not woken.losses()


@pytest.mark.machine("icount", "smp")
def test_sleepers__a_thousand_are_all_counted(guest):
    sleep_and_wake(guest, 1000)


@pytest.mark.full
@pytest.mark.machine("icount", memory=2048)
@pytest.mark.costly
def test_sleepers__ten_thousand_are_all_counted(guest):
    guest.write("/proc/sys/kernel/threads-max", "30000")
    sleep_and_wake(guest, 10000)


def test_sleepers__beyond_the_limit_are_counted_as_lost(guest):
    profiler = load(guest, filter="pmf_*", max_tasks=100)
    profiler.fixture("sleepers 300", "wake")
    dump = profiler.quiet_dump()
    counted = dump.function("pmf_sleeper").calls
    assert 90 <= counted <= 100 + guest.cpus    # each has one for its NMIs
    assert dump.losses() == {"lost_calls": 300 - counted,
                             "lost_no_stack": 300 - counted}
    profiler.fixture("tree 10")
    assert profiler.quiet_dump().calls()["pmf_leaf"] == 60


@pytest.mark.machine("icount", "smp")
def test_recursion__every_call_counts_and_time_only_once(guest):
    profiler = load(guest, filter="pmf_*")
    depth = 50 if profiler.on_graph_stacks else 100
    direct = profiler.fixture(f"recurse 100 {depth} 1000")["ns"]
    mutual = profiler.fixture(f"mutual 100 {depth - 1} 1000")["ns"]
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_recurse": 100 * depth, "pmf_ping": 50 * depth,
                            "pmf_pong": 50 * (depth - 2)}
    assert dump.function("pmf_recurse").wall() <= direct
    assert dump.function("pmf_ping").wall() <= mutual
    assert dump.function("pmf_pong").wall() <= mutual
    assert not dump.losses()


@pytest.mark.parametrize("limit", (None, 16))
def test_overflow__the_outer_frames_stay_right(guest, limit):
    profiler = load(guest, filter="pmf_*",
                    **({"max_depth": limit} if limit else {}))
    if profiler.on_graph_stacks and not limit:
        pytest.skip("function_graph's stack fills before ours")
    limit = limit or 128
    guest.run("named_task deep 'recurse 10 200 10000' 'tree 10'")
    dump = profiler.quiet_dump()
    recurse = dump.function("pmf_recurse")
    lost = 10 * (200 - limit)
    assert recurse.calls == 10 * limit
    assert dump.losses() == {"lost_calls": lost, "lost_depth": lost}
    assert within(recurse.total_ns, 10 * 200 * 10000, 2)
    if has_known_lengths(guest):
        assert within(dump.tree()["pmf_recurse"].self_ns, 10 * 10000, 2)
    assert dump.path_calls()["pmf_top;pmf_middle;pmf_leaf"] == 60
    task = dump.one("task", name="deep")
    assert (task.max_depth, task.overflows) == (limit, lost)


def test_overflow__of_any_stack_is_counted(guest):
    """With some back ends, one of the kernel's fills first."""
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("recurse 10 200 0")
    dump = profiler.quiet_dump()
    assert dump.function("pmf_recurse").calls >= 10 * 50
    assert dump.function("pmf_recurse").calls + \
        dump.metrics["lost_calls"] == 10 * 200


# With no hooked catcher, only a call from higher up the stack is proof.
@pytest.mark.machine("icount", cmdline="randomize_kstack_offset=off")
@pytest.mark.parametrize("rules", ("pmf_*", "pmf_*,!pmf_catch"))
@pytest.mark.one_kernel
def test_missing_exit__the_stack_recovers(guest, rules):
    profiler = load(guest, filter=rules)
    if profiler.backend != "ftrace":
        pytest.skip("a missing exit breaks the kernel's own return hooks")
    if guest.kernel.arch != "amd64":
        pytest.skip("the fixture can jump out of a call only on x86-64")
    guest.run("named_task jumper 'escape 300' 'tree 10'")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {
        "pmf_top": 10, "pmf_top;pmf_middle": 20,
        "pmf_top;pmf_middle;pmf_leaf": 60,
        **({} if "!" in rules else {"pmf_catch": 300})}
    assert dump.losses() == {"lost_calls": 600, "lost_no_exit": 600}
    assert not dump["inflight"]
    assert dump.one("task", name="jumper").unwinds >= 300


@pytest.mark.machine("icount", "smp")
def test_death__frees_the_stack_and_is_counted(guest):
    profiler = load(guest, filter="pmf_*", max_tasks=100)
    guest.run(f"{fixture_command('die 500')}; usleep 200000")
    profiler.fixture("tree 10")
    dump = profiler.quiet_dump()
    assert not dump.losses()
    assert dump.calls() == {"pmf_top": 10, "pmf_middle": 20, "pmf_leaf": 60,
                            "pmf_doomed": 500, "pmf_die": 500}
    assert not dump["inflight"]


@pytest.mark.backends("auto")
def test_death__is_timed_and_keeps_the_last_calls_below_it(guest):
    """The scheduler changes the address space after its tracepoint."""
    if guest.kernel.arch != "amd64":
        pytest.skip("arm64 has no ftrace site after that tracepoint")
    # That function is inline on 7.3.
    lazy = ",enter_lazy_tlb" if guest.kernel.version < (7, 3) else ""
    profiler = load(guest, fixture=False,
                    filter=f"do_exit,exit_files,switch_mm_*{lazy}")
    guest.run(f"cd {SYSFS}; echo $$ >pids; echo 1 >reset; exec crowd 5 0")
    guest.run("sleep 0.1")      # a task can be preempted after it is reaped
    dump = profiler.quiet_dump()
    assert not dump.losses()
    assert dump.calls()["do_exit"] == 6
    assert dump.path_calls()["do_exit;exit_files"] == 6
    do_exit = dump.function("do_exit")
    assert dump.function("exit_files").total_ns < do_exit.total_ns
    assert 5000 < do_exit.min_total_ns <= do_exit.max_total_ns < 2_000_000


def test_losses__each_has_its_own_name(guest):
    profiler = load(guest, filter="pmf_*", max_depth=32)
    profiler.fixture("recurse 1 35 0", "sleepers 5")
    profiler.set(enable=0)
    expected = {"lost_depth": 3, "lost_stopped": 5, "lost_calls": 8}
    assert profiler.quiet_dump().losses() == expected
    assert {name: value for name, value in profiler.report().metrics.items()
            if name.startswith("lost_") and value} == expected


@pytest.mark.machine("smp")
@pytest.mark.parametrize("rules", ("pmf_*", "pmf_*,do_idle"))
def test_idle_cpus__keep_their_frames_apart(guest, rules):
    profiler = load(guest, filter=rules)
    wall = profiler.fixture("timers 200 20000")["ns"]
    profiler.set(enable=0)
    dump = profiler.quiet_dump()
    # Kprobes miss a tick and its handler if they interrupt do_idle's probe.
    missed = dump.metrics["lost_unseen"]
    assert not missed or (profiler.backend == "kretprobe" and
                          "do_idle" in rules and missed < 200)
    ticks = 200 * guest.cpus - missed / 2
    assert {path: calls for path, calls in dump.path_calls().items()
            if "pmf_" in path} == {"[hardirq];pmf_tick": ticks,
                                   "[hardirq];pmf_tick;pmf_handler": ticks}
    tick = dump.function("pmf_tick")
    assert 0 < tick.max_ns <= wall
    assert tick.sleep_ns == tick.wait_ns == 0
    assert dump.metrics["lost_calls"] == dump.metrics["lost_stopped"] + missed


@pytest.mark.machine("smp")
def test_migration__times_stay_within_the_recording(guest):
    profiler = load(guest, filter="pmf_*")
    wall = profiler.fixture("migrate 200")["ns"]
    dump = profiler.quiet_dump()
    migrate = dump.function("pmf_migrate")
    assert migrate.calls == 200
    assert 0 < migrate.total_ns < migrate.wall() <= wall
    assert 0 < migrate.min_total_ns <= migrate.max_total_ns <= migrate.max_ns
    assert migrate.max_ns <= wall
    assert not dump.losses()


def test_reset__leaves_no_time_from_before(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("tree 10")
    profiler.hold()
    guest.run("sleep 5")
    dump = profiler.record(f"usleep 1000; {fixture_command('wake')}")
    dump.check_ledger()
    elapsed = dump.system.time_ns - dump.system.start_ns
    assert elapsed < 10**9
    assert set(dump.calls()) <= {"pmf_hold", "pmf_held"}
    for record in dump["function"] + dump["node"]:
        assert max(record.wall(), record.max_ns) <= elapsed, record
    for task in dump["task"]:
        assert task.sleep_ns <= elapsed, task
    assert not dump["inflight"]


@pytest.mark.machine("icount", "smp")
def test_hooks_change__while_calls_are_open(guest):
    profiler = load(guest, filter="pmf_*")
    for change in ("echo pmf_top >filter", "echo '!pmf_hold' >>filter",
                   "echo >filter", "echo 0 >enable; echo 1 >enable",
                   "echo pmf_top >under; echo >under"):
        holder = profiler.hold()
        guest.run(f"cd {SYSFS}; {change}; echo 'pmf_*' >filter")
        profiler.fixture("wake")
        holder.wait()
        dump = profiler.quiet_dump()
        assert not dump["inflight"], change
    assert dump.metrics["calls_entered"] == 10

    profiler.fixture("tree 10")
    assert profiler.quiet_dump().path_calls()["pmf_top;pmf_middle"] == 20


@pytest.mark.machine("icount", "smp")
def test_rmmod__with_tasks_inside_hooked_calls(guest):
    profiler = load(guest, filter="pmf_*,schedule,vfs_write,*sys_delete_mod*")
    profiler.fixture("sleepers 100")
    holder = profiler.hold(busy=guest.cpus > 1)
    assert profiler.dump().metrics["calls_in_flight"] >= 203
    guest.rmmod()
    guest.insmod("kp_usurper")      # so that its memory does not stay as it is
    profiler.fixture("wake", "abi 10")
    holder.wait()
