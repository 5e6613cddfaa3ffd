# SPDX-License-Identifier: GPL-2.0
"""The two exits of the fast back end, and what the unwinder sees of them."""

import re

import pytest

from profiler import FIXTURE, SYSFS, fixture_command, load
from tracers import TARGET, Target, has_btf

pytestmark = pytest.mark.backends("auto", "ftrace")


@pytest.fixture(autouse=True)
def two_exits(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("only x86-64 has the call exit")


def need_btf(guest, module="vmlinux"):
    if not has_btf(guest, module):
        pytest.skip(f"{module} has no BTF on this kernel")


def exits(profiler):
    return {function.name: function.exit
            for function in profiler.dump().find("function", hooked=1)}


def backtrace(guest):
    """Return the frames below pmf_trace_inner, but not the trampoline's."""
    text = guest.run(f"{fixture_command('backtrace')}; cat {FIXTURE}").stdout
    return [frame for frame in re.findall(r"^frame (.*)$", text, re.M)
            if not frame.endswith("[prof_metrics]")]


@pytest.mark.frame_pointer
def test_a_backtrace_keeps_its_frames(guest):
    need_btf(guest)
    profiler = load(guest)
    unhooked = backtrace(guest)
    assert {"vfs_write", "ksys_write", "do_syscall_64"} <= set(unhooked)
    profiler.set(filter="vfs_write ksys_write")
    assert exits(profiler) == {"vfs_write": "call", "ksys_write": "call"}
    assert backtrace(guest) == unhooked


@pytest.mark.frame_pointer
def test_a_backtrace_passes_a_module_and_a_sleeping_task(guest):
    profiler = load(guest)
    need_btf(guest, "kp_fixture")
    unhooked = backtrace(guest)
    profiler.set(filter="pmf_* vfs_write schedule")
    assert backtrace(guest) == unhooked

    sleeper = guest.start(fixture_command("hold 0"))
    profiler.fixture("await 1")
    stack = guest.run(f"cat /proc/{sleeper.pid}/stack", check=False)
    assert re.search(r"pmf_held.*pmf_hold.*vfs_write.*do_syscall_64",
                     stack.stdout, re.S), stack


@pytest.mark.one_kernel
def test_exits_of_the_kernel(guest):
    need_btf(guest)
    profiler = load(guest, fixture=False, filter="*")
    functions = profiler.dump().find("function", hooked=1, module="")
    by_name = {function.name: function.exit for function in functions}
    assert by_name["tcp_sendmsg"] == "call"
    assert by_name["seq_printf"] == "swap"              # variadic
    assert by_name["ksys_mmap_pgoff"] == "call"         # six arguments
    assert by_name["ip_append_data"] == "swap"          # nine
    twice = {function.name for function in functions if function.instance}
    assert twice
    assert {function.exit for function in functions
            if "." in function.name or function.name in twice} == {"swap"}
    calls = sum(function.exit == "call" for function in functions)
    assert calls > 0.85 * len(functions)


@pytest.mark.parametrize("when", ["while_loading", "loaded"])
def test_exits_at_the_edges_of_the_calling_convention(guest, when):
    profiler = load(guest, fixture=False)
    if when == "while_loading":
        profiler.set(filter="pms_*:mod:kp_shapes")
    guest.insmod("kp_shapes")
    profiler.set(filter="pms_*:mod:kp_shapes")
    # Newer versions of pahole leave out functions with a hidden argument.
    btf = guest.run("cat /sys/kernel/btf/kp_shapes", check=False).stdout

    found = exits(profiler)
    assert len(found) == 15
    assert found == {name: "call" if "_registers_" in name and name in btf
                     else "swap" for name in found}
    if when == "while_loading":
        assert profiler.quiet_dump().calls() == dict.fromkeys(found, 1)


@pytest.mark.one_kernel
def test_exits_of_a_module_that_came_with_the_kernel(guest):
    need_btf(guest)
    profiler = load(guest, fixture=False, filter=":mod:ext4")
    guest.modprobe("ext4")
    found = exits(profiler)
    assert (found["ext4_sync_file"], found["__ext4_error"]) == ("call", "swap")


def test_btf_is_found_without_sysfs(guest):
    need_btf(guest)
    guest.run("""unshare -m sh -ec 'umount -l /sys
              insmod /run/pm/modules/prof_metrics.ko filter=vfs_write'""")
    assert re.search(r"^function .*name=vfs_write .*exit=call",
                     guest.read("/proc/net/prof_dump"), re.M)


def test_btf_is_found_for_a_writer_that_exits(guest):
    """A last rule that fills a page takes effect only at the close."""
    need_btf(guest)
    profiler = load(guest, fixture=False)
    guest.run(f"write_each {SYSFS}/filter '{'vfs_write':>4096}'")
    assert exits(profiler) == {"vfs_write": "call"}


@pytest.mark.kernels("debug")
def test_all_works_by_swap_without_btf(guest):
    assert not has_btf(guest)
    profiler = load(guest, filter="pmf_*,vfs_write")
    assert set(exits(profiler).values()) == {"swap"}
    profiler.fixture("abi 10", "tree 10")
    calls = profiler.dump().calls()
    assert (calls["pmf_nine"], calls["pmf_leaf"]) == (10, 60)


def test_an_oops_names_the_frames_that_the_unwinder_missed(guest):
    target = Target(guest)
    profiler = load(guest, fixture=False, filter="pmt_*")
    guest.allow_log(r"BUG: kernel NULL pointer|Oops: |KASAN: null-ptr|"
                    r"WARNING: kernel stack")
    guest.run("sysctl -w kernel.panic_on_oops=0")
    assert guest.run(f"echo oops >{TARGET}", check=False).status == 128 + 9

    assert re.findall(r" (\w+), called from (\w+)", guest.log())[:2] == [
        ("pmt_crash", "pmt_crash_middle"),
        ("pmt_crash_middle", "pmt_crash_outer")]
    assert guest.log().count("pmt_crash_outer, called from target_") == 1
    target.call(1)
    dump = profiler.quiet_dump()
    assert not dump.losses() and dump.calls()["pmt_crash"] == 1
    guest.rmmod()
    guest.check_log()
    # The dead task still holds /proc/kp_target, so that cannot unload.
    guest.close()
