# SPDX-License-Identifier: GPL-2.0
"""Allocations that fail, and memory that must come back."""

import errno
import os
import re
import shlex

import pytest

from profiler import (DUMP, METRICS, PREVIEW, SYSFS, Dump, Report,
                      fixture_command, load, numbers)

MODULE = "/run/pm/modules/prof_metrics.ko"
DEBUG = "/sys/kernel/debug"
TREE = {"pmf_top": 1, "pmf_middle": 2, "pmf_leaf": 6}
NEVER = 10**9
# An action with fewer allocations than twice this has each of them fail.
SAMPLES = int(os.environ.get("PM_FAULT_SAMPLES", 60))
# For actions that list the kernel's functions, which is slow under KASAN.
FEW = SAMPLES // 20

pytestmark = pytest.mark.full


def on_debug_kernel(test):
    return pytest.mark.kernels("debug")(
        pytest.mark.machine("smp", cpus=1)(test))


@pytest.fixture
def failing(guest):
    """Lets fail_nth work. No task but its own is affected."""
    guest.run(f"""cd {DEBUG}/fail_page_alloc
        echo 0 | tee verbose min-order ignore-gfp-wait ignore-gfp-highmem
        cd {DEBUG}/failslab
        echo 0 | tee verbose ignore-gfp-wait
        echo 1 >task-filter
        echo -1 >times
        echo 100 >probability""")


def places(count, samples):
    """Return which of so many allocations to fail: all, or an even spread."""
    return sorted({1, *range(count, 0, -max(count // samples, 1))})


def each_failure(guest, *action, samples=SAMPLES):
    """Fail allocations of an action in turn; yield its errno and output.

    The first run fails none. Since kvmalloc() survives one failure, every
    other run also fails all later allocations.
    """
    # Short of memory, procfs cannot find /proc/net.
    allowed = [0, errno.ENOMEM] + [errno.ENOENT] * (action[0] == "read")

    def run(*options):
        result = guest.run(shlex.join(["fail_nth", *options, *action]),
                           timeout=600)
        outcome = numbers(result.stderr)
        assert outcome["errno"] in allowed, options
        return outcome, result.stdout

    outcome, output = run(str(NEVER))
    assert not outcome["errno"]
    yield 0, output
    failures = 0
    for turn, nth in enumerate(places(NEVER - outcome["left"], samples)):
        outcome, output = run(*["-a"] * (turn % 2), str(nth))
        failures += bool(outcome["errno"])
        yield outcome["errno"], output
    assert failures


def profile_a_tree(profiler):
    profiler.set(reset=1)
    profiler.fixture("tree 1")
    return profiler.quiet_dump().calls()


def restart_if_stopped(profiler):
    """Profiling stops if there is no memory to undo a change with, either."""
    stopped = profiler.get("enable") == "0"
    if stopped:
        assert "profiling stopped" in profiler.get("error")
        profiler.set(enable=1)
    return stopped


def check_writes(profiler, name, before, after, samples=SAMPLES):
    """Each write must take effect, or fail and keep the old setting."""
    def state():
        return profiler.get(name), profile_a_tree(profiler)

    profiler.set(**{name: before})
    old, new = state(), None
    for error, _ in each_failure(profiler.guest, "write", f"{SYSFS}/{name}",
                                 after, samples=samples):
        if restart_if_stopped(profiler):
            assert error
        now = state()
        new = new or now
        assert now == (old if error else new), (name, profiler.get("error"))
        if not error:
            profiler.set(**{name: before})
    assert new != old


@on_debug_kernel
def test_writes_while_running(guest, failing):
    profiler = load(guest, filter="pmf_top,pmf_leaf")
    for name, before, after in [
            ("filter", "pmf_top", "pmf_leaf pmf_twin:mod:pm_twin"),
            ("under", "", "pmf_middle"),
            ("preview", "", "pmf_leaf nothing"),
            ("pids", "", "1"),
            ("cgroup", "", "/"),
            ("slow_ns", "0", "1000")]:
        check_writes(profiler, name, before, after)


@on_debug_kernel
def test_turning_collectors_on(guest, failing):
    profiler = load(guest, filter="pmf_top")
    check_writes(profiler, "track", "", "net locks slab pages", SAMPLES // 3)


# Not kretprobes: the kernel does not survive a failure while it removes one.
@on_debug_kernel
@pytest.mark.backends("auto")
@pytest.mark.parametrize("before, after", [
    ("fprobe", "ftrace"), ("ftrace", "fprobe")])
def test_starting_a_back_end(guest, failing, before, after):
    profiler = load(guest, filter="pmf_top")
    check_writes(profiler, "backend", before, after, SAMPLES // 5)


@on_debug_kernel
def test_the_first_filter(guest, failing):
    check_writes(load(guest), "filter", "", "pmf_top", FEW)


@on_debug_kernel
def test_a_read_is_whole_or_fails(guest, failing):
    profiler = load(guest, filter="pmf_*", slow_ns=1000)
    profiler.set(preview="pmf_*")
    profiler.fixture("tree 1", "sleepers 2")
    # Let the pools settle.
    guest.run("sleep 1")
    memory = profiler.dump().metrics["memory_bytes"]

    def texts(path):
        return (text for error, text in each_failure(guest, "read", path)
                if not error)

    for text in texts(METRICS):
        assert {row.function.split()[0]: row.calls
                for row in Report(text).functions} == TREE
        assert text.count("pmf_sleeper") >= 2
    for dump in map(Dump, texts(DUMP)):
        assert (dump.calls(), len(dump["inflight"])) == (TREE, 2)
    for preview in map(Dump, texts(PREVIEW)):
        assert preview.function("pmf_leaf")
    assert profiler.dump().metrics["memory_bytes"] == memory


@on_debug_kernel
def test_loading_succeeds_or_leaves_nothing(guest, failing):
    for error, _ in each_failure(guest, "insmod", MODULE, "slow_ns=1000",
                                 samples=SAMPLES // 2):
        if not error:
            guest.run(f"cat {DUMP}; rmmod prof_metrics")
        guest.run(f"test ! -e {SYSFS} -a ! -e {DUMP}")


@on_debug_kernel
def test_a_target_module_comes_and_goes(guest, failing):
    """Its functions are hooked or not, but never left hooked once it goes."""
    profiler = load(guest, filter="pmf_top,:mod:pm_twin")
    for error, _ in each_failure(guest, "insmod",
                                 "/run/pm/modules/pm_twin.ko", samples=FEW):
        restart_if_stopped(profiler)
        if not error:
            guest.rmmod("pm_twin")
        assert profiler.dump().hooked() == {"pmf_top"}
    guest.insmod("pm_twin")
    assert not numbers(
        guest.run("fail_nth -a 1 rmmod pm_twin").stderr)["errno"]
    assert "pmf_twin" not in profiler.dump().hooked()
    guest.insmod("pm_usurper")
    profiler.set(enable=1)
    assert profile_a_tree(profiler) == {"pmf_top": 1}


@on_debug_kernel
def test_unloading_cannot_fail(guest, failing):
    profiler = load(guest, filter="pmf_*", track="net,locks,slab,pages")
    profiler.fixture("sleepers 2")
    assert not numbers(
        guest.run("fail_nth -a 1 rmmod prof_metrics").stderr)["errno"]
    profiler.fixture("wake", "tree 1")


def kernel_memory(guest):
    """Return the KiB of kinds of memory that the module takes."""
    text = guest.run("""echo 3 >/proc/sys/vm/drop_caches
        sleep 30
        for cache in /sys/kernel/slab/*/shrink; do echo 1 >"$cache"; done
        cat /proc/meminfo""").stdout
    sizes = dict(re.findall(r"^(\w+): +(\d+) kB", text, re.M))
    return {kind: int(sizes[kind])
            for kind in ("SUnreclaim", "VmallocUsed", "Percpu")}


def rounds(guest, count):
    for _ in range(count // 10):
        guest.run(f"""for _ in $(seq 10); do
            insmod {MODULE} filter=pmf_top,pmf_sleeper,vfs_write slow_ns=1 \\
                track=net,locks,slab,pages
            {fixture_command("tree 1")}
            {fixture_command("sleepers 2")}
            tcp_loop 2
            cat {DUMP} {METRICS}
            rmmod prof_metrics
            {fixture_command("wake")}
        done >/dev/null""", timeout=600)


@pytest.mark.kernels("6.12")
@pytest.mark.backends("auto")
def test_200_rounds_leak_nothing(guest, record_property):
    guest.insmod("pm_fixture")
    rounds(guest, 10)
    before = kernel_memory(guest)
    rounds(guest, 200)
    growth = {kind: size - before[kind]
              for kind, size in kernel_memory(guest).items()}
    record_property("figure", f"KiB gained in 200 rounds: {growth}")
    assert max(growth.values()) < 200, growth
