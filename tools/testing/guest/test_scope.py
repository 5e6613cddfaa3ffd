# SPDX-License-Identifier: GPL-2.0
"""under, pids and cgroup."""

import pytest

from profiler import FIXTURE, SYSFS, fixture_command, load, within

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


def record_command(profiler, command):
    """Record a shell that runs the command, as kprof record does."""
    profiler.guest.run(f"echo $$ >{SYSFS}/pids; echo 1 >{SYSFS}/reset; "
                       f"{command}; true")
    return profiler.quiet_dump()


def test_under__survives_a_reload_at_another_address(guest):
    """pmf_top stays hooked, so that the hooks never stop."""
    profiler = load(guest, filter="pmf_empty",
                    under="pmf_top,pmf_twin:mod:kp_twin")
    calls = "echo 10 >/sys/module/kp_twin/parameters/calls"
    where = "/sys/module/kp_twin/sections/.text"
    guest.insmod("kp_twin")
    first = guest.read(where)
    guest.run(calls)
    guest.rmmod("kp_twin")
    guest.insmod("kp_target")
    guest.insmod("kp_twin")
    assert guest.read(where) != first
    guest.run(f"{fixture_command('empty 3')}; {calls}")
    # Its init makes one call too.
    assert profiler.quiet_dump().calls() == {"pmf_twin": 22}


def test_pids__take_the_workers_of_io_uring(guest):
    if "IO_URING" not in guest.kernel.config:
        pytest.skip("this kernel lacks CONFIG_IO_URING")
    profiler = load(guest, fixture=False, filter="io_wq_submit_work")
    dump = record_command(profiler, "workers uring 100")
    assert dump.calls() == {"io_wq_submit_work": 100}
    guest.run("workers uring 7")
    assert profiler.quiet_dump().calls() == {"io_wq_submit_work": 100}


def test_pids__take_the_workers_of_vhost(guest):
    """These are kernel threads before Linux 6.4, and then threads."""
    if "VHOST_NET" not in guest.kernel.config:
        pytest.skip("this kernel lacks CONFIG_VHOST_NET")
    guest.modprobe("vhost_net")
    profiler = load(guest, fixture=False, filter="do_exit")
    dump = record_command(profiler, "workers vhost 5; sleep 0.1")
    assert sum(task.exited for task in dump["task"]
               if task.name.startswith("vhost-")) == 5


def test_pids__take_the_kernel_threads_that_they_start(guest):
    profiler = load(guest, filter="pmf_die")
    dump = record_command(profiler, fixture_command("die 3") + "; sleep 0.1")
    assert dump.calls() == {"pmf_die": 3}
    guest.run(fixture_command("die 4") + "; sleep 0.1")
    assert profiler.quiet_dump().calls() == {"pmf_die": 3}


def test_pids__count_every_call_of_a_child_that_got_no_record(guest):
    profiler = load(guest, fixture=False, filter="*_sys_getppid", max_tasks=1)
    dump = record_command(profiler, "exec crowd 50 10")
    assert dump.metrics["calls_entered"] == 500


def test_pids__keep_orphans_while_profiling_is_off(guest):
    profiler = load(guest, filter="pmf_empty")
    guest.run(f"""echo $$ >{SYSFS}/pids
              setsid named_task orphan hold 'empty 5' >/dev/null 2>&1 &""")
    profiler.fixture("await 1")
    profiler.set(enable=0)
    stranger = guest.start("exec named_task stranger hold 'empty 70'")
    profiler.fixture("await 2")
    profiler.set(enable=1)
    profiler.fixture("wake")
    stranger.wait()
    guest.run("while pidof named_task orphan; do sleep 0.01; done")
    assert profiler.quiet_dump().calls() == {"pmf_empty": 5}


@pytest.mark.parametrize("meanwhile", ["", f"echo 0 >{SYSFS}/enable"],
                         ids=["running", "stopped"])
def test_cgroup__is_followed_by_its_path(guest, meanwhile):
    guest.run(f"mkdir -p {CGROUPS}/system/svc")
    profiler = load(guest, filter="pmf_empty", cgroup="/system/svc")
    guest.run(f"""
        cd {CGROUPS}
        calls() (echo 0 >$1/cgroup.procs; echo empty $2 >{FIXTURE})
        calls system/svc 1
        {meanwhile}
        rmdir system/svc system
        mkdir -p system/svc/below system/svc2 other/svc
        echo 1 >{SYSFS}/enable
        calls system/svc 10; calls system/svc/below 100
        calls system/svc2 1000; calls other/svc 1000; calls system 1000
        rmdir system/svc/below system/svc* system other/svc other""")
    assert profiler.quiet_dump().calls() == {"pmf_empty": 111}
