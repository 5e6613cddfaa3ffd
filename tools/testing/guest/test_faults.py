# SPDX-License-Identifier: GPL-2.0
"""Allocations that fail, and memory that must come back."""

import errno
import itertools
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
VICTIM = "/sys/module/kp_starve/parameters/victim"
NTH_OF_INIT = "/sys/module/kp_at_init/parameters/nth"
# How many single allocations of an action fail, besides each call path.
SAMPLES = int(os.environ.get("KP_FAULT_SAMPLES", 20))

pytestmark = pytest.mark.full


def on_debug_kernel(test):
    return pytest.mark.kernels("debug")(
        pytest.mark.machine("smp", cpus=1)(test))


class Failures:
    """Runs an action of fail_nth again and again, with too little memory."""

    def __init__(self, guest, record_property):
        self.guest = guest
        self._record = record_property
        guest.run(f"""cd {DEBUG}/fail_page_alloc
            echo 0 | tee verbose min-order ignore-gfp-wait ignore-gfp-highmem
            cd {DEBUG}/failslab
            echo 0 | tee verbose ignore-gfp-wait
            echo 1 >task-filter
            echo -1 >times
            echo 100 >probability""")

    def _run(self, action, *options):
        result = self.guest.run(shlex.join(["fail_nth", *options, *action]),
                                timeout=600)
        outcome = numbers(result.stderr)
        # Short of memory, procfs cannot find /proc/net.
        allowed = [0, errno.ENOMEM] + [errno.ENOENT] * (action[0] == "read")
        assert outcome["errno"] in allowed, options
        return outcome, result.stdout

    def _each_path(self, action):
        """Fail each call path that allocates, until a run meets no new one."""
        self.guest.insmod("kp_starve")
        self.guest.write(f"{DEBUG}/failslab/probability", "0")
        for paths in itertools.count():
            self.guest.write(VICTIM, "0")
            outcome, output = self._run(action, "-a", "0")
            yield outcome["errno"], output
            if not int(self.guest.read(VICTIM)):
                break
        assert paths and not outcome["errno"]
        self._record("figure", f"{paths} call paths failed in turn: "
                     f"{action[0]} {os.path.basename(action[1])}")
        self.guest.write(f"{DEBUG}/failslab/probability", "100")
        self.guest.rmmod("kp_starve")

    def _spread(self, action, samples):
        """Fail single allocations, which reaches deep into kernel functions.

        Every other run also fails all later ones, such as an undo's.
        """
        loading = action[0] == "insmod"

        def run(nth, *options):
            if loading:
                self.guest.write(NTH_OF_INIT, str(nth))
            return self._run(action, *options, str(NEVER if loading else nth))

        if loading:
            self.guest.insmod("kp_at_init")
        outcome, output = run(NEVER)
        assert not outcome["errno"]
        yield 0, output
        count = NEVER - outcome["left"]
        places = sorted({1, *range(count, 0, -max(count // samples, 1))})
        for turn, nth in enumerate(places):
            outcome, output = run(nth, *["-a"] * (turn % 2))
            yield outcome["errno"], output
        if loading:
            self.guest.rmmod("kp_at_init")

    def each(self, *action, samples=SAMPLES):
        """Yield the errno and the output of each run."""
        errors = 0
        for error, output in itertools.chain(
                self._each_path(action),
                self._spread(action, samples) if samples else ()):
            errors += bool(error)
            yield error, output
        assert errors


@pytest.fixture
def failures(guest, record_property):
    """No task but fail_nth is affected."""
    return Failures(guest, record_property)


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


def check_writes(failures, profiler, name, before, after, **options):
    """Each write must take effect, or fail and keep the old setting."""
    def state():
        return profiler.get(name), profile_a_tree(profiler)

    profiler.set(**{name: before})
    old, new = state(), None
    for error, _ in failures.each("write", f"{SYSFS}/{name}", after,
                                  **options):
        if restart_if_stopped(profiler):
            assert error
        now = state()
        if error:
            assert now == old, (name, profiler.get("error"))
        else:
            new = new or now
            assert now == new, name
            profiler.set(**{name: before})
    assert new != old


@on_debug_kernel
def test_writes_while_running(guest, failures):
    profiler = load(guest, filter="pmf_top,pmf_leaf")
    for name, before, after in [
            ("filter", "pmf_top", "pmf_leaf pmf_twin:mod:kp_twin"),
            ("under", "", "pmf_middle"),
            ("preview", "", "pmf_leaf nothing"),
            ("pids", "", "1"),
            ("cgroup", "", "/"),
            ("slow_ns", "0", "1000")]:
        check_writes(failures, profiler, name, before, after)


@on_debug_kernel
@pytest.mark.parametrize("name, before, after", [
    ("timing", "all", "rotate"), ("errors", "0", "1"), ("follow", "0", "1"),
    ("trace", "", "pmf_top"),
    ("split", "",
     "function=pmf_top;module=kp_fixture;key=n;from=arg1;type=unsigned"),
    ("pair", "", "function=fget;from=ret;type=pointer;acquires=fget/fput "
                 "function=fput;from=arg1;type=pointer;releases=fget/fput")],
    ids="timing errors follow trace split pair".split())
def test_turning_a_feature_on(guest, failures, name, before, after):
    profiler = load(guest, filter="pmf_top,pmf_leaf")
    check_writes(failures, profiler, name, before, after, samples=0)


@on_debug_kernel
def test_turning_collectors_on(guest, failures):
    profiler = load(guest, filter="pmf_top")
    check_writes(failures, profiler, "track", "",
                 "net locks slab pages wakeups vmalloc percpu",
                 samples=SAMPLES // 3)


@on_debug_kernel
@pytest.mark.backends("auto")
@pytest.mark.parametrize("before, after", [
    ("fprobe", "ftrace"), ("ftrace", "fprobe")])
def test_starting_a_back_end(guest, failures, before, after):
    profiler = load(guest, filter="pmf_top")
    check_writes(failures, profiler, "backend", before, after,
                 samples=SAMPLES // 5)


@on_debug_kernel
@pytest.mark.backends("auto")
def test_starting_kretprobes(guest, failures):
    """The kernel would not survive a failure while it disarms one."""
    check_writes(failures, load(guest, filter="pmf_top"), "backend", "ftrace",
                 "kretprobe", samples=0)


@on_debug_kernel
def test_the_first_filter(guest, failures):
    profiler = load(guest)
    # Its scopes keep the profiler running, so it lists the functions once.
    guest.insmod("kp_client")
    check_writes(failures, profiler, "filter", "", "pmf_top")


@on_debug_kernel
def test_a_client_starts_the_profiler(guest, failures):
    """Its scopes do so, with nothing set up yet."""
    profiler = load(guest, fixture=False)
    for error, _ in failures.each("insmod", "/run/pm/modules/kp_client.ko",
                                  samples=SAMPLES // 4):
        assert ("client_counter" in profiler.dump().metrics) != bool(error)
        if not error:
            guest.rmmod("kp_client")
        restart_if_stopped(profiler)


@on_debug_kernel
def test_a_read_is_whole_or_fails(guest, failures):
    profiler = load(guest, filter="pmf_*", slow_ns=1000)
    profiler.set(preview="pmf_*")
    profiler.fixture("tree 1", "sleepers 2")
    # Let the pools settle, and the lists of modules and build ids grow.
    guest.insmod("kp_starve")
    guest.run(f"rmmod kp_starve; cat {DUMP} >/dev/null; sleep 1")
    memory = profiler.dump().metrics["memory_bytes"]

    def texts(path):
        return (text for error, text in failures.each("read", path)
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
def test_loading_succeeds_or_leaves_nothing(guest, failures):
    for error, _ in failures.each("insmod", MODULE, "slow_ns=1000",
                                  samples=SAMPLES // 2):
        if not error:
            guest.run(f"cat {DUMP}; rmmod prof_metrics")
        guest.run(f"test ! -e {SYSFS} -a ! -e {DUMP}")


@on_debug_kernel
def test_a_target_module_comes_and_goes(guest, failures):
    """Its functions are hooked or not, but never left hooked once it goes."""
    profiler = load(guest, filter="pmf_top,:mod:kp_twin")
    # Each run lists the kernel's functions, which is slow under KASAN.
    for error, _ in failures.each("insmod", "/run/pm/modules/kp_twin.ko",
                                  samples=0):
        restart_if_stopped(profiler)
        if not error:
            guest.rmmod("kp_twin")
        assert profiler.dump().hooked() == {"pmf_top"}
    guest.insmod("kp_twin")
    assert not numbers(
        guest.run("fail_nth -a 1 rmmod kp_twin").stderr)["errno"]
    assert "pmf_twin" not in profiler.dump().hooked()
    guest.insmod("kp_usurper")
    profiler.set(enable=1)
    assert profile_a_tree(profiler) == {"pmf_top": 1}


@on_debug_kernel
def test_unloading_cannot_fail(guest, failures):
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
    guest.insmod("kp_fixture")
    rounds(guest, 10)
    before = kernel_memory(guest)
    rounds(guest, 200)
    growth = {kind: size - before[kind]
              for kind, size in kernel_memory(guest).items()}
    record_property("figure", f"KiB gained in 200 rounds: {growth}")
    assert max(growth.values()) < 200, growth
