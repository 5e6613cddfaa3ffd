# SPDX-License-Identifier: GPL-2.0
"""Any name of a function selects it, and a rule that falls short says why."""

import collections

import pytest

from live_kprof import kprof, kprof_json, saved
from profiler import load


def aliases_in_kallsyms(guest, pattern):
    """Return the names of each address that has several."""
    names = collections.defaultdict(list)
    for line in guest.run(f"grep -E ' [tT] ({pattern})' /proc/kallsyms",
                          timeout=300).stdout.splitlines():
        names[line.split()[0]].append(line.split()[2])
    return [each for each in names.values() if len(each) > 1]


def test_alias__of_a_system_call_selects_it(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86 gives a system call several names")
    profiler = load(guest, fixture=False, filter="__x64_sys_getppid")
    guest.run("sh -c :")
    function, = profiler.dump()["function"]
    assert function.calls and "__x64_sys_getppid" in \
        [function.name, *function.aliases.split(",")]
    assert {function.name, "__x64_sys_read"} <= {
        r.name for r in
        profiler.preview("__x64_sys_* !__ia32_sys_read")["function"]}


@pytest.mark.full
def test_aliases__of_system_calls_are_those_in_kallsyms(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86 gives a system call several names")
    profiler = load(guest, fixture=False, filter="__x64_sys_*")
    ours = [{r.name, *r.aliases.split(",")}
            for r in profiler.dump()["function"] if r.aliases]
    traceable = guest.run("grep _sys_ /sys/kernel/tracing/"
                          "available_filter_functions").stdout.split()
    truth = [names for names in
             aliases_in_kallsyms(guest, "__(do|x64|ia32)_sys_")
             if names[0] in traceable]
    assert len(truth) > 20
    assert sorted(map(sorted, ours)) == sorted(map(sorted, truth))


def test_alias__in_a_module_selects_it(guest):
    profiler = load(guest, fixture=False, filter="init_module:mod:kp_twin")
    guest.insmod("kp_twin")
    function, = profiler.dump()["function"]
    assert function.calls == 1
    assert {function.name, function.aliases} == {"twin_init", "init_module"}


@pytest.mark.one_kernel
def test_waiting_rule__is_in_the_dump_until_it_matches(guest):
    def waiting():
        return {r.text: r.reason for r in profiler.dump()["unmatched"]}

    profiler = load(guest, fixture=False)
    profiler.set(filter=":mod:kp_twin typo:mod:kp_twin")
    profiler.append("filter", ":mod:xsf :mod:printk")
    assert "built into the kernel" in profiler.get("error")
    assert len(waiting()) == 4
    guest.insmod("kp_twin")
    guest.rmmod("kp_twin")
    profiler.set(reset=1)
    reasons = waiting()
    assert list(reasons) == ["typo:mod:kp_twin", ":mod:xsf", ":mod:printk"]
    assert "has no such function" in reasons["typo:mod:kp_twin"]
    assert "no such module" in reasons[":mod:xsf"]
    assert "built into the kernel" in reasons[":mod:printk"]

    profiler.set(filter="!vfs_read")
    assert "only take functions out" in profiler.get("error")
    assert not waiting()

    profiler.set(filter="__traceiter_sched_switch")
    profiler.set(reset=1)
    assert profiler.dump().one("skipped").always


@pytest.mark.full
@pytest.mark.host
@pytest.mark.costly
def test_strict__fails_when_a_rule_falls_short(guest):
    load(guest, fixture=False)
    for rules, cause in ((":mod:printk", "built into the kernel"),
                         ("vfs_read,:mod:xsf", "no such module"),
                         ("!vfs_read", "only rules that take functions out"),
                         ("load_current_idt", "before it can take")):
        result = kprof(guest, f"record --strict -f '{rules}' -- true", 1)
        assert cause in result.stdout and cause in result.stderr
        assert "No hooked function was called" not in result.stdout
    result = kprof(guest, "record --strict -f 'vfs_*:mod:vmlinux' -- ls")
    assert "vfs_read" in result.stdout
    result = kprof(guest, "record --strict -f do_sys_open -- ls")
    assert "Never called: do_sys_open. Callers may have inl" in result.stdout


@pytest.mark.full
@pytest.mark.host
@pytest.mark.kernels("6.12")
@pytest.mark.backends("ftrace")
def test_kprof__takes_any_name(guest):
    load(guest, fixture=False)
    assert kprof(guest, "list __kmalloc").stdout == "__kmalloc_noprof\n"
    assert kprof_json(guest, "list", "--args __kmalloc")["name"] == \
        "__kmalloc_noprof"

    (usual, alias, *_), *_ = aliases_in_kallsyms(guest, "thermal_genl_event")
    result = kprof(guest, f"record -f {alias} -- true", timeout=300)
    assert f"{alias} is another name of {usual}" in result.stderr
    assert "cannot set" not in result.stderr
    assert saved(guest).function(usual).aliases == alias

    result = kprof(guest, "record -n 3 -- true", timeout=300)
    assert len(saved(guest)["skipped"]) > 500
    assert "Not hooked" not in result.stdout
