# SPDX-License-Identifier: GPL-2.0
"""What is particular to the ftrace back end on arm64."""

import json
import shlex

import pytest

from profiler import SYSFS, TREE_FILTER, Dump, fixture_command, load, within
from tracers import Target

pytestmark = [pytest.mark.full, pytest.mark.backends("auto"),
              pytest.mark.kernels("arm64", "7.3-arm64", "hz1000")]


def test_kprof__records_under_a_function(guest):
    guest.insmod()
    guest.run("kprof record --under vfs_write -- "
              "dd if=/dev/zero of=/tmp/x bs=4096 count=200 2>/dev/null")
    dump = Dump(guest.read("/tmp/kprof.dump"))
    assert (dump.system.backend, dump.system.clock) == \
        ("ftrace", "arch_counter")
    assert dump.metrics["functions_hooked"] > 2000
    assert dump.path_calls()["vfs_write;shmem_file_write_iter"] == 200
    report = json.loads(guest.run("kprof report --json kprof.dump").stdout)
    rows = {row["name"]: row for row in report["functions"]}
    assert rows["vfs_write"]["total_ns"] > \
        rows["shmem_file_write_iter"]["total_ns"] > 0


@pytest.mark.kernels("arm64")
def test_kprof__sees_arguments_results_and_traces(guest):
    guest.insmod()
    guest.run("""kprof record -f vfs_write,write_full,write_null --errors \
        --split vfs_write:count --trace vfs_write -- sh -c '
        dd if=/dev/zero of=/dev/null bs=77 count=30
        ! dd if=/dev/zero of=/dev/full bs=555 count=1'""")

    def table(command, name):
        return json.loads(
            guest.run(f"kprof {command} --json kprof.dump").stdout)[name]

    assert {(row["errno"], row["origin"], row["count"])
            for row in table("errors", "errors")} == \
        {("ENOSPC", "write_full", 1)}
    calls = {str(row["value"]): row["calls"]
             for row in table("report --split", "splits")}
    assert (calls["77"], calls["555"]) == (30, 1)
    assert Dump(guest.read("/tmp/kprof.dump"))["trace"]


def test_rmmod__signs_the_return_addresses_of_all_sleepers(guest):
    """Each task has its own key, and a wrong signature is an oops."""
    assert " paca" in guest.read("/proc/cpuinfo")
    assert "ARM64_PTR_AUTH_KERNEL" in guest.kernel.config
    target = Target(guest)
    profiler = load(guest, filter="*")
    profiler.fixture("sleepers 300")
    target.put_to_sleep()
    assert profiler.report().metrics["calls_in_flight"] > 900
    guest.rmmod()
    target.wake()
    profiler.fixture("wake")


@pytest.mark.kernels("hz1000")
@pytest.mark.machine("smp", cpus=2)
def test_stopping__lets_preempted_calls_return(guest):
    """Four tasks share a CPU, so three are preempted somewhere in a call."""
    profiler = load(guest, filter="pmf_*")
    loop = "while [ ! -e /tmp/end ]; do {} || exit; done"
    jobs = [guest.start("exec taskset 2 sh -c " +
                        shlex.quote(loop.format(fixture_command(command))))
            for command in ("tree 300", "abi 3000", "empty 100000",
                            "recurse 100 10 100")]
    rows = guest.run(f"""for _ in $(seq 25); do
                             sleep 0.1
                             grep ^calls_in_flight /proc/net/prof_metrics
                             echo 0 >{SYSFS}/enable
                             echo 1 >{SYSFS}/enable
                         done""", timeout=600).stdout.splitlines()
    assert sum(int(row.split()[1]) for row in rows) >= 25
    # Unhooking waits for RCU tasks, and so for every preempted call to return.
    assert not profiler.dump().losses()
    guest.rmmod()
    guest.run("touch /tmp/end")
    for job in jobs:
        job.wait()


@pytest.mark.kernels("arm64")
@pytest.mark.machine("icount", arm64_cpu="cortex-a72,cntfrq=25000000")
def test_a_slow_counter__gives_true_means(guest):
    """This CPU has no pointer authentication either."""
    profiler = load(guest, filter=TREE_FILTER + ",pmf_sleeper")
    profiler.fixture("sleepers 3", "tree 2000")
    dump = profiler.quiet_dump()
    assert dump.system.clock == "arch_counter"
    assert within(dump.function("pmf_top").total_ns / 2000, 14000, 1)
    guest.rmmod()
    profiler.fixture("wake")
