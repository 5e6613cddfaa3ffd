# SPDX-License-Identifier: GPL-2.0
"""Choosing a back end, and what is special about the portable ones."""

import pytest

from profiler import SYSFS, fixture_command, load, need_ftrace_switch

BACKENDS = ("ftrace", "fprobe", "kretprobe")
TREE = {"pmf_top": 10, "pmf_middle": 20, "pmf_leaf": 60}

pytestmark = pytest.mark.backends("auto")


def on_offer(guest):
    return [name for name in BACKENDS if guest.kernel.offers(name)]


@pytest.fixture(params=BACKENDS[1:])
def portable(request, guest):
    if request.param not in on_offer(guest):
        pytest.skip(f"this kernel has no {request.param}")
    return request.param


@pytest.mark.other_builds
def test_auto_takes_the_best(guest):
    profiler = load(guest, filter="pmf_top")
    best, *others = on_offer(guest)
    assert profiler.get("backend").split() == ["auto", f"[{best}]", *others]
    dump = profiler.dump()
    assert (dump.system.backend, dump.settings["backend"]) == (best, "auto")


def test_a_wrong_choice_is_refused_with_its_cause(guest):
    profiler = load(guest, filter="pmf_*")
    before = profiler.backend
    assert "no back end is called bpf" in profiler.refusal("backend", "bpf")
    for name in set(BACKENDS) - set(on_offer(guest)):
        assert "CONFIG_" in profiler.refusal("backend", name)
    assert profiler.backend == before
    profiler.fixture("tree 10")
    assert profiler.quiet_dump().calls() == TREE


@pytest.mark.one_kernel
@pytest.mark.other_builds
def test_changing_back_end_keeps_the_figures_and_the_sleepers(guest):
    profiler = load(guest, filter="pmf_*")
    names = on_offer(guest)[::-1]
    for name in names:
        profiler.set(backend=name)
        assert profiler.backend == name
        profiler.fixture("tree 10", "sleepers 2")
    profiler.fixture("wake")
    dump = profiler.quiet_dump()
    assert dump.function("pmf_leaf").calls == 60 * len(names)
    assert dump.function("pmf_sleeper").calls == 2
    assert dump.metrics["lost_stopped"] == 2 * (len(names) - 1)


def test_counts_results_and_times(guest, portable):
    profiler = load(guest, backend=portable, filter="pmf_*")
    profiler.fixture("tree 10", "abi 3")
    dump = profiler.quiet_dump()
    assert TREE.items() <= dump.calls().items()
    assert dump.path_calls()["pmf_tail_first;pmf_tail_next;pmf_tail_last"] == 3
    assert dump.function("pmf_top").exit == portable
    assert dump.metrics[f"cost_{portable}_inner_ps"] > 0
    assert dump.function("pmf_top").min_total_ns == \
        pytest.approx(14000, rel=0.02)
    assert not dump.losses()


def test_tail_calls__cost_their_callers_nothing(guest, portable):
    profiler = load(guest, backend=portable)
    times = []
    for rules in ("fixture_abi", "fixture_abi pmf_tail_*"):
        profiler.set(filter=rules)
        dump = profiler.record(fixture_command("abi 30"))
        times.append(dump.function("fixture_abi").min_total_ns)
    assert dump.function("pmf_tail_last").calls == 30
    assert times[1] == pytest.approx(times[0], abs=50)


def test_a_thousand_sleepers_are_counted(guest, portable):
    profiler = load(guest, backend=portable, filter="pmf_*")
    profiler.fixture("sleepers 1000", "wake")
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_sleeper": 1000}
    assert not dump.losses()


def test_calls_outlast_a_change_of_filter(guest, portable):
    profiler = load(guest, backend=portable, filter="pmf_sleeper,pmf_top")
    profiler.fixture("sleepers 3")
    profiler.set(filter="pmf_sleeper pmf_leaf")
    profiler.fixture("tree 10", "wake")
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_sleeper": 3, "pmf_leaf": 60}
    assert not dump.losses()


@pytest.mark.full
def test_calls_beyond_a_kretprobes_pool_are_lost_and_counted(guest):
    profiler = load(guest, backend="kretprobe", filter="pmf_sleeper")
    guest.run("sysctl -w kernel.threads-max=20000")
    profiler.fixture("sleepers 4200", "wake")
    for enable in (1, 0):
        profiler.set(enable=enable)
        dump = profiler.quiet_dump()
        assert dump.calls() == {"pmf_sleeper": 4096}
        assert dump.losses() == {"lost_calls": 104, "lost_unseen": 104}
    profiler.set(reset=1)
    assert not profiler.quiet_dump().losses()


def test_a_filter_too_wide_for_kretprobes_is_refused(guest):
    profiler = load(guest, backend="kretprobe", filter="pmf_top")
    cause = profiler.refusal("filter", "*")
    assert "kretprobe" in cause and "2000" in cause and "narrow" in cause
    assert profiler.dump().hooked() == {"pmf_top"}


def test_a_refused_change_of_back_end_changes_nothing(guest):
    if len(on_offer(guest)) == 1:
        pytest.skip("this kernel has only kretprobes")
    profiler = load(guest, filter="pmf_*,__*")
    before = profiler.backend
    assert "2000" in profiler.refusal("backend", "kretprobe")
    assert profiler.backend == before
    profiler.fixture("tree 10")
    assert TREE.items() <= profiler.dump().calls().items()


def fprobes_can_warn(guest):
    return (6, 14) <= guest.kernel.version < (7, 3, 8)


@pytest.mark.kernels("6.12", "7.3")
def test_fprobes_are_refused_where_they_could_panic(guest):
    guest.reusable = False
    guest.write("/proc/sys/kernel/panic_on_warn", "1")
    profiler = load(guest)
    if fprobes_can_warn(guest):
        assert "panic_on_warn" in profiler.refusal("backend", "fprobe")
        guest.write("/proc/sys/kernel/panic_on_warn", "0")
    profiler.set(backend="fprobe")
    assert profiler.backend == "fprobe"


@pytest.mark.full
@pytest.mark.kernels("7.3")
def test_calls_that_outlast_a_restart_of_fprobes(guest):
    """Once under each of the 16 indexes that function_graph hands out."""
    if fprobes_can_warn(guest):
        pytest.skip("Linux before 7.3.8 warns here")
    profiler = load(guest, backend="fprobe", filter="pmf_sleeper")
    for _ in range(17):
        profiler.fixture("sleepers 1")
        profiler.set(enable=0)
        profiler.set(enable=1)
        profiler.fixture("wake")
    dump = profiler.dump()
    assert not dump.calls()
    assert dump.metrics["lost_calls"] == 17


@pytest.mark.one_kernel
def test_ftrace_enabled_never_silences_a_probe(guest, portable):
    need_ftrace_switch(guest)
    switch = "/proc/sys/kernel/ftrace_enabled"
    if portable == "kretprobe" and \
            "KPROBES_ON_FTRACE" not in guest.kernel.config:
        pytest.skip("these kprobes do not use ftrace")
    profiler = load(guest, backend=portable, filter="pmf_*")
    with pytest.raises(OSError, match="busy"):
        guest.write(switch, "0")
    profiler.fixture("tree 10")
    assert profiler.dump().calls() == TREE

    profiler.set(enable=0)
    guest.write(switch, "0")
    assert "ftrace_enabled" in profiler.refusal("enable", 1)
    guest.write(switch, "1")


@pytest.mark.full
def test_disarmed_kprobes_are_refused(guest):
    switch = "/sys/kernel/debug/kprobes/enabled"
    profiler = load(guest, backend="kretprobe")
    guest.reusable = False
    guest.write(switch, "0")
    assert "does not see calls" in profiler.refusal("filter", "pmf_top")
    guest.write(switch, "1")
    profiler.set(filter="pmf_top")


@pytest.mark.full
def test_pools_count_as_the_modules_memory(guest, portable):
    profiler = load(guest, backend=portable, filter="pmf_top")
    profiler.set(enable=0)
    profiler.dump()     # the first reading allocates the figures' floors
    stopped = profiler.dump().metrics["memory_bytes"]
    guest.run(f"for on in 1 0 1 0; do echo $on >{SYSFS}/enable; done")
    assert profiler.dump().metrics["memory_bytes"] == stopped


@pytest.mark.full
@pytest.mark.kernels("6.12")    # 7.3 does not stuff on QEMU's AMD CPU
@pytest.mark.machine("icount", cmdline="spectre_v2=retpoline,generic "
                     "retbleed=force,stuff")
def test_the_trampoline_under_call_depth_tracking(guest):
    state = guest.read("/sys/devices/system/cpu/vulnerabilities/retbleed")
    assert "Stuffing" in state
    profiler = load(guest, filter="*")
    assert profiler.backend == "ftrace"
    sleeper = guest.start(fixture_command("hold 0"))
    profiler.fixture("await 1", "abi 10", "recurse 10 100 0")
    guest.run("tcp_loop 100; file_loop 100")
    calls = profiler.dump().calls()
    assert (calls["pmf_nine"], calls["pmf_recurse"]) == (10, 1000)
    guest.rmmod()
    profiler.fixture("wake")
    sleeper.wait()


@pytest.mark.kernels("debug")
def test_probes_on_what_their_own_return_path_calls(guest, portable):
    profiler = load(guest, backend=portable,
                    filter="rcu_read_lock_*held,rcu_lockdep_*,pmf_top")
    profiler.fixture("tree 10")
    dump = profiler.dump()
    assert dump.function("pmf_top").calls == 10
    assert dump.one("skipped", name="rcu_read_lock_any_held")


@pytest.mark.kernels("clang")
@pytest.mark.machine("icount", cmdline="cfi=fineibt")
def test_the_trampoline_under_fineibt(guest):
    """Its hashes are checked in software, so QEMU enforces them."""
    assert "Using FineIBT CFI" in guest.run("dmesg").stdout
    profiler = load(guest, filter="*")
    assert profiler.backend == "ftrace"
    guest.run("echo function_graph >/sys/kernel/tracing/current_tracer")
    profiler.fixture("tree 10")
    guest.run("echo nop >/sys/kernel/tracing/current_tracer")
    profiler.fixture("tree 10", "sleepers 2")
    assert profiler.dump().function("pmf_leaf").calls == 120
    guest.rmmod()
    profiler.fixture("wake")
