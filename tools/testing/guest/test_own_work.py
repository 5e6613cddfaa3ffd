# SPDX-License-Identifier: GPL-2.0
"""The profiler's own work is no function's time, and holds nobody up."""

import pytest

from profiler import DUMP, SYSFS, fixture_command, load, numbers

MS = 1_000_000
INSMOD = "insmod /run/pm/modules/kp_twin.ko"


def timed(guest, command):
    return numbers(guest.run(f"timed {command}").stdout)


def test_the_module_notifier_is_overhead(guest):
    profiler = load(guest, fixture=False,
                    filter="blocking_notifier_call_chain*,:mod:kp_twin")
    dump = profiler.record(INSMOD)
    assert "pmf_twin" in dump.hooked()
    chains = [f for f in dump["function"] if "call_chain" in f.name]
    ours = sum(function.overhead_ns for function in chains)
    assert ours > 20 * MS
    assert sum(function.wall() for function in chains) < ours / 10


def test_reading_and_writing_our_files_is_overhead(guest):
    profiler = load(guest, fixture=False, filter="vfs_write,vfs_open")
    dump = profiler.record(f"cat {DUMP} >/dev/null; "
                           f"echo 'tcp_*' >>{SYSFS}/filter")
    for name in ("vfs_write", "vfs_open"):
        function = dump.function(name)
        assert function.max_ns < function.overhead_ns / 10, name


@pytest.mark.machine("icount", "smp")
def test_a_freeze_is_not_in_the_profile(guest):
    profiler = load(guest, fixture=False,
                    filter="multi_cpu_stop,cpu_stopper_thread,vfs_write")
    calls = profiler.record(f"echo 1000 >{SYSFS}/slow_ns").calls()
    assert set(calls) == {"vfs_write"}


@pytest.mark.machine("smp")
def test_the_kernels_own_use_of_stop_machine_is(guest):
    profiler = load(guest, fixture=False, filter="multi_cpu_stop")
    guest.set_other_cpus(online=False)
    guest.set_other_cpus(online=True)
    assert profiler.dump().calls()["multi_cpu_stop"] >= guest.cpus - 1


def test_a_module_that_no_rule_matched_can_be_chosen_later(guest):
    profiler = load(guest, filter="pmf_top,!pmf_twin")
    guest.insmod("kp_twin")
    guest.insmod("kp_target")
    guest.rmmod("kp_target")
    assert [r.module for r in profiler.preview(":mod:kp_twin")["function"]
            if r.name == "pmf_twin"] == ["kp_twin"]
    profiler.append("filter", "pmf_twin:mod:kp_twin")
    guest.write("/sys/module/kp_twin/parameters/calls", "7")
    assert profiler.quiet_dump().calls() == {"pmf_twin": 7}


@pytest.mark.full
@pytest.mark.backends("auto")
def test_a_module_loads_during_a_snapshot(guest):
    profiler = load(guest, filter="pmf_paths,pmf_left,pmf_right")
    guest.run(f"""for _ in 1 2 3 4 5 6 7 8; do
                      {fixture_command("paths 1 60000")}; sleep 0.1
                  done""")
    alone = timed(guest, f"sh -c ': <{DUMP}'")["ns"]
    result = guest.run(f"""sh -c ': <{DUMP}; touch done' &
                       usleep {alone // 10_000}
                       timed -f {INSMOD}; [ ! -e done ]; wait""")
    assert numbers(result.stdout)["cpu_ns"] > 0
    assert numbers(result.stdout)["ns"] < alone / 2
    assert profiler.dump().metrics["nodes"] > 40000


@pytest.mark.one_kernel
@pytest.mark.backends("auto")
def test_a_snapshot_is_taken_while_a_module_is_hooked(guest):
    load(guest, filter="pmf_top,:mod:kp_twin")
    result = guest.run(f"""timed {INSMOD} >insmod &
                       usleep 30000
                       timed -f sh -c ': <{DUMP}'; wait""")
    insmod = numbers(guest.read("/tmp/insmod"))["ns"]
    assert insmod > 100 * MS
    assert numbers(result.stdout)["ns"] < insmod / 10
