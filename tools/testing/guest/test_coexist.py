# SPDX-License-Identifier: GPL-2.0
"""Other tracers and live patches on the functions that the profiler hooks."""

import pytest

from profiler import load
from tracers import OPTIONS, ROUND, TARGET, Target, attach, calls_of

ALL = sorted(ROUND)
CALLEES = ["pmt_plain", "pmt_nine"]
CALLERS = sorted(set(ALL) - set(CALLEES))
# Who hooks what: the profiler, and the other tracer.
SPLITS = {"same": (ALL, ALL), "callers": (CALLERS, CALLEES),
          "callees": (CALLEES, CALLERS)}
PATCH = "/sys/kernel/livepatch/kp_patch"

each_tracer = pytest.mark.parametrize("tracer", OPTIONS)
each_order = pytest.mark.parametrize("order", ["ours_first", "ours_last"])


def in_full(*values):
    return [pytest.param(value, marks=[pytest.mark.full, pytest.mark.costly])
            for value in values]


def reachable(tracer, functions):
    """BPF copies stack arguments only since Linux 6.6, so give it none."""
    return [name for name in functions if tracer != "bpf" or
            name in ("pmt_plain", "pmt_tail", "pmt_outer")]


def start_both(guest, order, ours, tracer, theirs, module="kp_target"):
    profiler = load(guest, fixture=False)
    if order == "ours_first":
        profiler.set(filter=" ".join(ours))
    other = attach(guest, tracer, theirs, module)
    if order == "ours_last":
        profiler.set(filter=" ".join(ours))
    return profiler, other


@each_tracer
@each_order
@pytest.mark.parametrize("split", ["same", *in_full("callers", "callees")])
def test_both_count_and_rmmod_leaves_sleepers_whole(guest, tracer, order,
                                                    split):
    target = Target(guest)
    ours, theirs = SPLITS[split]
    theirs = reachable(tracer, theirs)
    profiler, other = start_both(guest, order, ours, tracer, theirs)
    target.call(5)
    target.put_to_sleep()
    target.wake()
    target.put_to_sleep()
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(ours, 6)
    assert dump.metrics["calls_in_flight"] == sum(calls_of(ours, 1).values())
    assert not dump.losses()

    guest.rmmod()
    target.wake()
    assert other.detach() == sum(calls_of(theirs, 7).values())


@pytest.mark.full
@each_tracer
@each_order
@pytest.mark.parametrize("ending", ["restart", "reload", "other_leaves"])
@pytest.mark.costly
def test_sleepers_outlive_a_recording(guest, tracer, order, ending):
    target = Target(guest)
    profiler, other = start_both(guest, order, ALL, tracer,
                                 reachable(tracer, ALL))
    target.put_to_sleep()
    if ending == "restart":
        profiler.set(enable=0)
        assert profiler.quiet_dump().metrics["lost_stopped"] == ROUND.total()
        profiler.set(enable=1, reset=1)
    else:
        if ending == "other_leaves":
            other.detach()
        guest.rmmod()
        guest.insmod(filter=",".join(ALL))
    target.put_to_sleep()
    target.wake()
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(ALL, 1)
    assert not dump.losses()


@each_order
@pytest.mark.other_builds
def test_stopping_under_three_tracers_at_once(guest, order):
    target = Target(guest)
    profiler = load(guest, fixture=False)
    if order == "ours_first":
        profiler.set(filter="pmt_*")
    others = [attach(guest, name, ALL)
              for name in ("kretprobe", "graph", "fprobe")
              if OPTIONS[name] in guest.kernel.config]
    profiler.set(filter="pmt_*")
    target.call(2)
    target.put_to_sleep()
    profiler.set(enable=0)
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(ALL, 2)
    assert dump.losses() == {"lost_calls": ROUND.total(),
                             "lost_stopped": ROUND.total()}
    guest.rmmod()
    target.wake()
    for other in others:
        assert other.detach() == 3 * ROUND.total()


@pytest.mark.parametrize("tracer", ["graph", *in_full(*list(OPTIONS)[1:])],
                         ids="other_{}".format)
@pytest.mark.kcfi
def test_the_other_comes_and_goes_during_calls(guest, tracer):
    target = Target(guest)
    profiler = load(guest, fixture=False, filter="pmt_*")
    target.put_to_sleep()
    other = attach(guest, tracer, reachable(tracer, ALL))
    target.put_to_sleep()
    other.detach()
    target.put_to_sleep()
    target.wake()
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(ALL, 3)
    assert not dump.losses()


@pytest.mark.parametrize("tracer", ["graph", "bpf",
                                    *in_full("kretprobe", "fprobe")])
@each_order
def test_rmmod_returns_through_its_own_shared_calls(guest, tracer, order):
    target = Target(guest)
    prefix = "__x64" if guest.kernel.arch == "amd64" else "__arm64"
    functions = [f"{prefix}_sys_delete_module", "vfs_write"]
    profiler, other = start_both(guest, order, functions, tracer, functions,
                                 "vmlinux")
    target.put_to_sleep()
    assert profiler.dump().metrics["calls_in_flight"] >= len(target.sleepers)
    guest.rmmod()
    target.wake()
    assert other.detach() > 6


@pytest.mark.backends("auto")
@pytest.mark.full
@pytest.mark.costly
def test_function_graph_on_everything(guest):
    target = Target(guest)
    profiler = load(guest, fixture=False, filter="pmt_*,vfs_*,*schedule*")
    guest.run("echo function_graph >/sys/kernel/tracing/current_tracer")
    target.call(2)
    target.put_to_sleep()
    assert calls_of(ALL, 2).items() <= profiler.dump().calls().items()
    guest.rmmod()
    target.wake()
    guest.run("echo nop >/sys/kernel/tracing/current_tracer")


def await_transition(guest):
    guest.run(f"""while [ "$(cat {PATCH}/transition)" = 1 ]; do
                      sleep 0.5
                  done""")


@pytest.fixture
def patchable(guest):
    if "LIVEPATCH" not in guest.kernel.config:
        pytest.skip("this kernel lacks CONFIG_LIVEPATCH")
    guest.reusable = False
    yield Target(guest)
    if guest.alive:
        guest.run(f"[ ! -e {PATCH} ] || echo 0 >{PATCH}/enabled")
        await_transition(guest)


@each_order
@pytest.mark.frame_pointer
@pytest.mark.other_builds
def test_a_live_patch_applies_and_is_counted(guest, patchable, order):
    profiler = load(guest, fixture=False)
    if order == "ours_first":
        profiler.set(filter="pmt_plain")
    guest.insmod("kp_patch")
    await_transition(guest)
    profiler.set(filter="pmt_plain")
    guest.write(TARGET, "tail 10")
    assert patchable.patched_calls() == 10

    guest.write(f"{PATCH}/enabled", "0")
    await_transition(guest)
    guest.write(TARGET, "plain 5")
    assert patchable.patched_calls() == 10
    dump = profiler.quiet_dump()
    if "UNWINDER_FRAME_POINTER" in guest.kernel.config and \
            profiler.backend == "ftrace":
        assert dump.calls() == {"pmt_plain": 5}
        assert dump.losses() == {"lost_calls": 10, "lost_unseen": 10}
    else:
        assert dump.calls() == {"pmt_plain": 15}


@pytest.mark.frame_pointer
@pytest.mark.parametrize("hooked, shared", [
    ("pmt_plain", False), ("pmt_*", False), ("target_pass_gate*", False),
    pytest.param("target_pass_gate*", True, marks=pytest.mark.full)])
@pytest.mark.other_builds
def test_a_live_patch_waits_for_hooked_sleepers(guest, patchable, hooked,
                                                shared):
    """It must not take a task for one that is outside the old code."""
    load(guest, fixture=False, filter=hooked)
    if shared:
        attach(guest, "graph", [hooked])
    guest.write(TARGET, "close")
    sleeper = guest.start(f"echo tail_mixed >{TARGET}")
    guest.write(TARGET, "await 1")
    guest.insmod("kp_patch")
    guest.run("sleep 3")
    assert guest.read(f"{PATCH}/transition") == "1\n"
    guest.write(TARGET, "open")
    sleeper.wait()
    await_transition(guest)
    guest.write(TARGET, "plain 1")
    assert patchable.patched_calls() == 1
