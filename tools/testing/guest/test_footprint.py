# SPDX-License-Identifier: GPL-2.0
"""The profiler takes no memory that the machine needs, and gives it back."""

import re

import pytest

from profiler import DUMP, fixture_command, load

MIB = 2**20

pytestmark = pytest.mark.backends("auto")


def available(guest):
    """Return the bytes that the kernel's own allocations can have."""
    kib = dict(re.findall(r"(\w+): +(\d+)", guest.read("/proc/meminfo")))
    return (int(kib["MemAvailable"]) - int(kib.get("CmaFree", 0))) * 1024


def leave_only(guest, size):
    """Fill a tmpfs, whose pages the kernel cannot take back."""
    guest.reusable = False
    guest.run("mount -o remount,size=100% /dev/shm; "
              "echo 3 >/proc/sys/vm/drop_caches")
    # Some of each part comes from CmaFree, and so makes no difference.
    for part in range(20):
        spare = available(guest) - size
        if spare <= MIB:
            break
        guest.run(f"fallocate -l {spare} /dev/shm/ballast{part}")


def memory(profiler):
    return profiler.dump().metrics["memory_bytes"]


def wake_ups(guest):
    """Count those of the refill thread in a second."""
    text = guest.run("""status=/proc/$(pidof prof_metrics)/status
                     grep ^voluntary $status; sleep 1
                     grep ^voluntary $status""").stdout
    before, after = map(int, re.findall(r"\d+", text))
    return after - before


@pytest.mark.one_kernel
def test_what_does_not_fit_is_refused_with_both_figures(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.need_wide_filters()
    before = memory(profiler)
    leave_only(guest, 36 * MIB)
    needed, free = map(int, re.search(
        r"not enough memory for \d+ functions: that needs (\d+) MiB, and "
        r"(\d+) MiB are available", profiler.refusal("filter", "*")).groups())
    assert 20 < needed < 80 and 25 < free < 45
    assert memory(profiler) < before + MIB

    leave_only(guest, 18 * MIB)
    assert "not enough memory for slab: that needs" in \
        profiler.refusal("track", "slab")
    profiler.fixture("tree 1")
    assert profiler.quiet_dump().calls()["pmf_leaf"] == 6
    profiler.set(filter="pmf_top", enable=0)


@pytest.mark.full
def test_growth_stops_short_of_the_oom_killer(guest):
    profiler = load(guest, filter="pmf_paths,pmf_left,pmf_right",
                    max_nodes=4_000_000)
    bystander = guest.start("exec sleep 10000")
    leave_only(guest, 26 * MIB)
    guest.run(f"""for _ in $(seq 12); do
                      {fixture_command("paths 1 200000")}; sleep 0.1
                  done""", timeout=600)
    assert 12 * MIB < available(guest) < 20 * MIB
    guest.run(f"kill -0 {bystander.pid}; rm /dev/shm/ballast*")
    assert "oom" not in guest.log()
    dump = profiler.quiet_dump()
    assert set(dump.losses()) == {"lost_paths"}


def test_a_stop_gives_memory_back_and_lets_the_thread_rest(guest):
    profiler = load(guest)
    idle = memory(profiler)
    profiler.set(track="slab", filter="pmf_*")
    profiler.fixture("tree 10")
    assert memory(profiler) > idle + 12 * MIB
    assert wake_ups(guest) > 10

    profiler.set(enable=0)
    guest.run("sleep 0.2")
    assert wake_ups(guest) == 0
    # Frees must still be seen, which needs the table of live objects.
    assert memory(profiler) < idle + 7 * MIB
    profiler.set(track="")
    assert memory(profiler) < idle + 2 * MIB
    assert profiler.quiet_dump().calls()["pmf_leaf"] == 60
    profiler.set(reset=1)
    assert memory(profiler) < idle + MIB // 4

    profiler.set(track="slab", filter="vfs_write,vfs_open", enable=1)
    dump = profiler.record(f"cat {DUMP} >copy")
    assert dump.metrics["slab_total_count"] > 0 and not dump.losses()


@pytest.mark.machine("smp")
def test_a_cpu_that_comes_online_loses_nothing_and_gets_its_memory(guest):
    guest.set_other_cpus(online=False)
    profiler = load(guest, filter="pmf_*", slow_ns=10**9)
    alone = memory(profiler)
    guest.set_other_cpus(online=True)
    guest.run(f"""for cpu in $(seq 0 {guest.cpus - 1}); do
                      taskset -c $cpu sh -c "{fixture_command("tree 10")}"
                  done; sleep 0.2""")
    dump = profiler.quiet_dump()
    assert dump.calls()["pmf_leaf"] == 60 * guest.cpus
    assert dump.metrics["memory_bytes"] > alone + (guest.cpus - 1) * 50_000
