# SPDX-License-Identifier: GPL-2.0
"""Whole traces where the unwinder trusts whatever %rbp leads it to."""

import bisect

import pytest

from profiler import load
from tracers import ROUND, TARGET, Target, attach, calls_of

pytestmark = pytest.mark.backends("auto", "ftrace")
only_there = pytest.mark.kernels("frame-pointer")

STACK_ARGUMENTS = {"pmt_nine", "pmt_tail_nine", "pmt_tail_mixed"}
REGISTER_ARGUMENTS = set(ROUND) - STACK_ARGUMENTS


def stack_of(guest, job):
    """Return the functions that a task sleeps in, but not the profiler's."""
    return [line.split()[1].split("+")[0]
            for line in guest.read(f"/proc/{job.pid}/stack").splitlines()
            if not line.endswith("[prof_metrics]")]


def sleepers_stacks(target):
    target.put_to_sleep()
    target.await_sleep()
    return [stack_of(target.guest, job) for job in target.sleepers]


def sampled_chains(guest, command):
    """Return perf's call chains during a command, as (function, offset)."""
    # On the instruction clock, one period can keep step with a loop.
    text = "".join(
        guest.run(f"call_chains {period} {TARGET} '{command}'").stdout
        for period in (60011, 60012, 60013))
    symbols = sorted((int(words[0], 16), words[2]) for words in
                     map(str.split, guest.read("/proc/kallsyms").splitlines())
                     if words[1] in "tT")

    def resolve(address):
        start, name = symbols[bisect.bisect(symbols, (address + 1,)) - 1]
        return name, address - start

    return [[resolve(int(word, 16)) for word in line.split()]
            for line in text.splitlines() if line]


@only_there
def test_auto__keeps_the_fast_back_end_and_skips_what_would_swap(guest):
    target = Target(guest)
    profiler = load(guest, fixture=False, filter=",".join(ROUND))
    assert profiler.backend == "ftrace"
    target.call(3)
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(REGISTER_ARGUMENTS, 3)
    assert not dump.losses()
    for listing in dump, profiler.preview(" ".join(ROUND)):
        assert {record.name for record in listing["skipped"]
                if "frame pointers" in record.reason} == STACK_ARGUMENTS


@only_there
@pytest.mark.parametrize("backend", ["fprobe", "kretprobe"])
def test_other_back_ends__hook_all_and_keep_the_callers(guest, backend):
    target = Target(guest)
    unhooked = sleepers_stacks(target)
    target.wake()
    profiler = load(guest, fixture=False)
    profiler.set(backend=backend, filter=" ".join(ROUND))
    assert sleepers_stacks(target) == unhooked
    target.wake()
    assert profiler.quiet_dump().calls() == calls_of(ROUND, 1)


@only_there
@pytest.mark.parametrize("settings", [{}, {"under": "pmt_outer"}],
                         ids=["everywhere", "under"])
def test_sleepers__keep_their_callers_and_outlive_the_module(guest, settings):
    target = Target(guest)
    unhooked = sleepers_stacks(target)
    target.wake()
    profiler = load(guest, fixture=False, filter="*", **settings)
    assert sleepers_stacks(target) == unhooked
    assert profiler.dump().metrics["calls_in_flight"] >= 3
    guest.rmmod()
    assert [[name for name in stack_of(guest, job)
             if name != "asm_load_gs_index"]
            for job in target.sleepers] == unhooked
    target.wake()


@only_there
@pytest.mark.parametrize("tracer", ["graph", "kretprobe", "fprobe", "bpf"])
def test_a_shared_call__keeps_its_caller_and_is_counted_as_lost(guest, tracer):
    target = Target(guest)
    other = attach(guest, tracer, ["pmt_plain"])
    unhooked = sleepers_stacks(target)
    target.wake()
    profiler = load(guest, fixture=False, filter="pmt_plain,pmt_outer")
    assert sleepers_stacks(target) == unhooked
    target.wake()
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmt_outer": 1}
    assert dump.losses() == dict.fromkeys(["lost_calls", "lost_unseen"],
                                          ROUND["pmt_plain"])
    assert dump.function("pmt_plain").partial
    assert "another tracer" in dump.function("pmt_plain").reason

    other.detach()
    profiler.set(reset=1)
    target.call(1)
    dump = profiler.quiet_dump()
    assert dump.calls() == calls_of(["pmt_plain", "pmt_outer"], 1)
    assert not dump.function("pmt_plain").partial


@only_there
def test_perf__finds_every_caller(guest):
    Target(guest)
    load(guest, fixture=False, filter="pmt_*,vfs_write,ksys_write")
    checked = 0
    for chain in sampled_chains(guest, "outer 100000"):
        names = [name for name, _ in chain]
        # At its first instruction no function has a frame, hooked or not.
        if "pmt_plain" in names and chain[0] != ("pmt_plain", 0):
            assert {"pmt_outer", "target_write", "vfs_write", "ksys_write",
                    "do_syscall_64"} <= set(names), chain
            checked += 1
    assert checked > 100


@pytest.mark.kernels("6.1", "6.12", "7.3")
@pytest.mark.one_kernel
def test_orc__no_interrupt_finds_an_entered_function_off_the_stack(guest):
    """A live patch would not wait for a task that was preempted there."""
    Target(guest)
    load(guest, fixture=False, filter="pmt_plain")
    chains = sampled_chains(guest, "plain 500000")
    assert sum(chain[0][0] == "pmt_plain" for chain in chains) > 100
    assert not [chain for chain in chains if chain[0][0] == "kp_into_body" and
                chain[1][0] != "pmt_plain"]
