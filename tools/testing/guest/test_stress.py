# SPDX-License-Identifier: GPL-2.0
"""Everything hooked on four CPUs, while the machine is put through its paces.

The kernel's log is the main check: any warning fails a test.
"""

import time

import pytest

from loops import SLOW, Loops
from profiler import DUMP, METRICS, SYSFS, fixture_command, load
from tracers import TARGET, TRACING

MODULES = "/run/pm/modules"
COLLECTORS = "net,locks,slab,pages,vmalloc,percpu"
# As much as kretprobes take, from the parts of the kernel that the load runs.
NARROW = "pmf_*:mod:kp_fixture,pmt_*:mod:kp_target,vfs_*,tcp_v4_*,do_exit," \
    "schedule,do_idle,hrtimer_*,handle_*irq*,kfree,*cpu_dead,*cpu_die"

LOAD = [
    "tcp_loop 50", "file_loop 50", "fork_storm -n 10",
    "; ".join(map(fixture_command, [
        "abi 20", "recurse 2 140 0", "die 2", "sleepers 5", "wake",
        "migrate 4", "tasklet 2 1000 1000", "timers 3 1000"])),
]
STRESS_NG = ("stress-ng --quiet --temp-path /tmp --timeout 5 --fork 1 "
             "--pipe 1 --mmap 1 --mmap-bytes 4M --open 1 --sigq 1 --futex 1")
CHURN = [
    f"insmod {MODULES}/kp_twin.ko; "
    "echo 20 >/sys/module/kp_twin/parameters/calls; rmmod kp_twin; "
    f"! insmod {MODULES}/kp_usurper.ko fail=1 2>/dev/null",
]
HOTPLUG = "for on in 0 1; do echo $on >/sys/devices/system/cpu/cpu3/online; " \
    "sleep 1; done"

# In real time, a slow host has no time left over from four CPUs' hooked ticks.
SLOWDOWN = 3

pytestmark = [pytest.mark.full, pytest.mark.kasan,
              pytest.mark.machine("smp", slowdown=SLOWDOWN)]


def widest(guest):
    return NARROW if guest.backend == "kretprobe" else "*"


def hook_everything(guest):
    return load(guest, filter=widest(guest), track=COLLECTORS, slow_ns=10**6,
                timeout=SLOW)


def ledger(profiler):
    """Stop recording, and return the metrics, which must add up."""
    profiler.guest.write(f"{SYSFS}/enable", "0", timeout=SLOW)
    dump = profiler.quiet_dump()
    assert not dump.metrics["calls_in_flight"]
    assert max(function.max_ns for function in dump["function"]) <= \
        dump.metrics["elapsed_ns"]
    return dump.metrics


def unknown_nmis(guest):
    if guest.kernel.arch == "amd64":
        guest.nmi()


@pytest.mark.other_builds
def test_everything_hooked_under_load(guest, target, record_property):
    """The default kernel runs 100 million calls, and the others 30 seconds."""
    long = (target.kernel, target.backend) == ("6.12", None)
    profiler = hook_everything(guest)
    loops = Loops(guest, [*LOAD, *CHURN, f"cat {METRICS}; sleep 7"])
    if guest.has_host:
        loops.add(STRESS_NG, host=True)
        loops.add(fixture_command("nmi 5 1000 1000") + "; sleep 0.2")

    end = time.monotonic() + 30
    while time.monotonic() < end or (long and int(guest.run(
            f"awk '$1 == \"calls_entered\" {{ print $2; exit }}' {METRICS}",
            timeout=SLOW).stdout) < 100_000_000):
        for _ in range(30):
            unknown_nmis(guest)
            time.sleep(0.5)
    loops.stop()

    metrics = ledger(profiler)
    record_property(
        "figure", "{calls_entered:,} hooked calls = {calls_returned:,} "
        "returned + {calls_in_flight:,} in flight + {lost_calls:,} lost "
        "({lost_depth:,} too deep, "
        "{lost_stopped:,} open at the end, {lost_unseen:,} unseen, "
        "{lost_no_stack:,} without a stack, {lost_no_exit:,} without an exit)"
        .format(**metrics))
    assert metrics["calls_entered"] >= (100_000_000 if long else 10_000)
    assert metrics["calls_returned"] > 0.9 * metrics["calls_entered"]


@pytest.mark.costly("7.3")
def test_cpus_come_and_go_under_load(guest):
    profiler = hook_everything(guest)
    loops = Loops(guest, LOAD[:3])
    returned = 0
    for _ in range(2):
        for online in (False, True):
            guest.set_other_cpus(online, timeout=SLOW)
            before, returned = returned, \
                profiler.report().metrics["calls_returned"]
            assert returned > before
    loops.stop()
    profiler.set(reset=1)
    profiler.fixture("timers 5 1000")
    assert profiler.dump().function("pmf_tick").calls == 5 * guest.cpus
    ledger(profiler)


@pytest.mark.costly("6.1")
def test_suspend_and_resume(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("QEMU's arm64 board cannot suspend to RAM")
    profiler = hook_everything(guest)
    loops = Loops(guest, LOAD[:3])
    guest.suspend(timeout=SLOW)
    loops.stop()
    profiler.fixture("tree 10")
    assert profiler.dump().function("pmf_leaf").calls == 60
    ledger(profiler)
    guest.rmmod()


@pytest.mark.costly("6.12-rt")
def test_control_races_with_everything(guest):
    """Readers and writers may be refused or find no file, but do no harm."""
    def tolerant(*commands):
        return "; ".join(f"{{ {command}; }} 2>/dev/null || :"
                         for command in commands) + "; sleep 0.3"

    def writes(name, *values):
        return [f"echo '{value}' >{SYSFS}/{name}" for value in values]

    wide = widest(guest)
    guest.insmod("kp_fixture")
    guest.insmod("kp_target")
    guest.insmod(filter=wide, track=COLLECTORS, timeout=SLOW)
    loops = Loops(guest, [
        *(f"{command}; sleep 2" for command in LOAD + CHURN), HOTPLUG,
        f"echo close >{TARGET}; echo tail_mixed >{TARGET} & "
        f"echo outer >{TARGET} & sleep 3; echo open >{TARGET}; wait",
        tolerant(f"cat {METRICS}", f"sleep 1 <{DUMP}", f"cat {SYSFS}/filter"),
        tolerant(*writes("reset", 1), *writes("slow_ns", 1000, 0),
                 *writes("pids", 1, ""), *writes("track", "", COLLECTORS)),
        tolerant(*writes("filter", "pm?_*,vfs_*,:mod:kp_twin", ""),
                 *writes("under", "vfs_write", ""), *writes("enable", 0, 1),
                 *writes("filter", wide), "sleep 2"),
    ])
    if "FUNCTION_GRAPH_TRACER" in guest.kernel.config:
        loops.add(f"cd {TRACING}; echo 'pmt_*' 'vfs_*' >set_ftrace_filter; "
                  "echo function_graph >current_tracer; sleep 4; "
                  "echo nop >current_tracer; sleep 2")
    for reload in (True, False):
        time.sleep(20)
        unknown_nmis(guest)
        guest.run("rmmod prof_metrics", timeout=SLOW)
        if reload:
            guest.insmod(filter=wide, track=COLLECTORS, timeout=SLOW)
    loops.stop()

    profiler = load(guest, fixture=False, filter="pmf_*")
    profiler.fixture("tree 10")
    assert profiler.quiet_dump().function("pmf_leaf").calls == 60


@pytest.mark.machine("parallel", slowdown=SLOWDOWN)
@pytest.mark.costly
def test_readers_and_resets_race_on_parallel_cpus(guest):
    """QEMU cannot patch text under parallel CPUs, so the hooks stay put."""
    guest.set_other_cpus(online=False, timeout=SLOW)
    profiler = hook_everything(guest)
    guest.set_other_cpus(online=True, timeout=SLOW)
    loops = Loops(guest, [*LOAD, f"cat {METRICS}",
                          f"echo 1 >{SYSFS}/reset; sleep 3"])
    end = time.monotonic() + 20
    while time.monotonic() < end:
        assert profiler.dump().metrics["functions_hooked"]
    loops.stop()
    profiler.fixture("tree 10")
    assert profiler.dump().function("pmf_leaf").calls == 60
    guest.set_other_cpus(online=False, timeout=SLOW)
    ledger(profiler)
    guest.rmmod()
