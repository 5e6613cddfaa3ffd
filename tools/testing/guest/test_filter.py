# SPDX-License-Identifier: GPL-2.0
"""What rules mean."""

import pytest

from loops import SLOW, Loops
from profiler import SYSFS, load

TRACING = "/sys/kernel/tracing"
CLONES = "cloned cloned.isra.0 cloned.part.0 cloned.constprop.0.isra.0"

# Rules, and the pmf_* functions that they select.
SYNTAX = (
    ("pmf_top", "top"),
    ("pmf_top pmf_leaf\tpmf_six,pmf_nine\npmf_nap", "top leaf six nine nap"),
    (" ,, pmf_top ,\n\n\t pmf_top,pmf_leaf , ", "top leaf"),
    ("pmf_tail_*", "tail_first tail_next tail_last"),
    ("*mf_tail_l*", "tail_last"),
    ("pmf_*_?ast", "tail_last"),
    ("pmf_p?ng", "ping pong"),
    ("pmf_p[a-j]ng", "ping"),
    ("pmf_p[!a-j]ng", "pong"),
    ("pmf_tail_* !pmf_tail_next", "tail_first tail_last"),
    ("!pmf_tail_next pmf_tail_*", "tail_first tail_next tail_last"),
    ("pmf_tail_* !*_tail_* pmf_tail_last", "tail_last"),
    ("pmf_top !no_such_function", "top"),
    ("pmf_top # pmf_leaf, [ ! \npmf_six#pmf_nine", "top six"),
    ("pmf_top:mod:kp_fixture", "top"),
    ("pmf_top:mod:kp-fixture", "top"),
    ("pmf_top:mod:kp_fix*", "top"),
    ("pmf_leaf !:mod:kp_fixture pmf_top", "top"),
    ("pmf_p?ng !pmf_ping:mod:kp_fixture !pmf_pong:mod:other", "pong"),
    ("pmf_top [kp_fixture]\npmf_leaf [kp_fixture]", "top leaf"),
    ("__ftrace_invalid_address___64\npmf_top\n"
     "__ftrace_invalid_address___4 [kp_fixture]", "top"),
    ("\ufeffpmf_top\r\n\r\n# note\r\npmf_leaf [kp_fixture] \r", "top leaf"),
    ("pmf_cloned", CLONES),
    ("pmf_*oned", CLONES),
    ("pmf_top:mod:!ext4", "top"),
    ("pmf_top vfs_read !:mod:vmlinux", "top"),
    ("pmf_top vfs_read !*:mod:!*", "top"),
    ("pmf_cloned.isra.0", "cloned.isra.0"),
    ("pmf_cloned* !pmf_cloned", "cloned_not"),
)

# Rules, and what the cause must mention.
REFUSED = (
    ("tcp_sendmgs", "no function matches tcp_sendmgs"),
    ("pmf_leaf pmf_nothing*", "no function matches pmf_nothing*"),
    ("pmf_lea", "pmf_lea"),
    ("PMF_LEAF", "PMF_LEAF"),
    ("tcp_sendmsg:mod:kp_fixture", "tcp_sendmsg"),
    ("pmf_[a-z", "pmf_[a-z"),
    ("pmf_leaf:mod:", "pmf_leaf:mod:"),
    ("pmf_leaf:traceoff", "pmf_leaf:traceoff"),
    ("pmf_leaf !", "!"),
    ("pmf_leaf:mod:!*", "no function matches"),
    ("pmf_leaf:mod:vmlinux", "no function matches"),
    ("kprobe:vfs_read", "; write vfs_read"),
    ("kp_fixture:pmf_leaf", "; write pmf_leaf:mod:kp_fixture"),
    ("^vfs.*", "; write vfs*"),
    ("vfs_.*", "; write vfs_*"),
    ("#### all functions enabled ####", "ftrace's filter is empty"),
    ("pmf_leaf [kp_fixture", "[kp_fixture"),
    ("pmf_leaf %s%n%pK", "%s%n%pK"),
    ("pmf_leaf\0pmf_six", ""),
    ("pmf_leaf \udcff\x1b[2J", ""),
    ("pmf_" + "*" * 3000, "700"),
)


def selection(names):
    return {f"pmf_{name}" for name in names.split()}


@pytest.mark.one_kernel
def test_syntax__selects_just_these(guest):
    profiler = load(guest)
    for rules, names in SYNTAX:
        profiler.set(filter=rules)
        assert profiler.get("error") == ""
        assert profiler.dump().hooked() == selection(names), rules

        # What is read can be written back.
        preview = profiler.preview(profiler.get("filter"))
        assert {function.name for function in preview["function"]} == \
            selection(names), rules


def test_refusal__names_the_cause_and_changes_nothing(guest):
    profiler = load(guest, filter="pmf_top")
    for rules, cause in REFUSED:
        error = profiler.refusal("filter", rules)
        assert error and cause in error, rules
        assert error.isascii() and error.isprintable()
        assert profiler.get("filter") == "pmf_top"
    assert "no function matches tcp_sendmgs" in guest.log()
    profiler.fixture("tree 10")
    assert profiler.quiet_dump().calls() == {"pmf_top": 10}


def test_clones__each_has_a_row(guest):
    profiler = load(guest, filter="pmf_cloned")
    profiler.fixture("clones 7")
    assert profiler.quiet_dump().calls() == dict.fromkeys(selection(CLONES), 7)


def test_ftrace__its_lists_can_be_piped_in(guest):
    profiler = load(guest)
    guest.run(f"""
        echo 'pmf_p?ng' tcp_sendmsg >{TRACING}/set_ftrace_filter
        for trigger in vfs_unlink:traceoff pmf_top:stacktrace:3; do
            echo $trigger >>{TRACING}/set_ftrace_filter
        done
        cat {TRACING}/set_ftrace_filter >list
        for trigger in vfs_unlink:traceoff pmf_top:stacktrace:3; do
            echo "!$trigger" >>{TRACING}/set_ftrace_filter
        done
        echo >{TRACING}/set_ftrace_filter
        test $(grep -c : list) = 2
        cat list >{SYSFS}/filter""")
    assert profiler.dump().hooked() == {"pmf_ping", "pmf_pong", "tcp_sendmsg"}

    listed = guest.run(f"""
        grep -F '[kp_fixture]' {TRACING}/available_filter_functions >list
        cat list >{SYSFS}/filter
        grep -v ^__ftrace_invalid list | cut -d ' ' -f 1""").stdout.split()
    assert profiler.dump().hooked() == set(listed)
    profiler.set(filter=":mod:kp_fixture")
    assert profiler.dump().hooked() == set(listed)


@pytest.mark.parametrize("names", [
    dict.fromkeys(("amd64", "arm64"), "__traceiter_sched_switch"),
    {"amd64": "load_current_idt", "arm64": "do_el1_brk64"}],
    ids=["tracepoint", "exception"])
def test_unsafe_function__is_skipped_counted_and_named(guest, names):
    name = names[guest.kernel.arch]
    profiler = load(guest)
    if profiler.backend != "ftrace":
        pytest.skip("each back end has its own unsafe functions")
    profiler.set(filter=f"pmf_top {name}")
    assert name in profiler.get("error")
    dump = profiler.dump()
    assert dump.hooked() == {"pmf_top"}
    assert dump.metrics["functions_skipped"] == 1
    assert " " in dump.one("skipped", name=name).reason


@pytest.mark.kernels("7.3")
@pytest.mark.machine("smp")
def test_unsafe__cpus_start_while_hooks_change(guest):
    """Linux 7.3 no longer lets patching finish before it starts a CPU."""
    profiler = load(guest, fixture=False, filter="vfs_unlink")
    loops = Loops(guest, [
        f"cd /sys/devices/system/cpu/cpu{cpu}; "
        "echo 0 >online; usleep $((RANDOM * 6)); echo 1 >online"
        for cpu in (2, 3)])
    # The more functions are patched, the longer their breakpoints stay.
    guest.run(f"""for _ in $(seq {3 if guest.backend else 15}); do
        echo vfs_unlink >{SYSFS}/filter
        echo 'load_current_idt setup_ghcb tcp_*' >{SYSFS}/filter
        done""", timeout=SLOW)
    loops.stop()
    dump = profiler.dump()
    assert "tcp_v4_rcv" in dump.hooked()
    assert {"load_current_idt", "setup_ghcb"} <= \
        {record.name for record in dump["skipped"]}


def test_change__keeps_the_figures(guest):
    profiler = load(guest, filter="pmf_top,pmf_leaf")
    profiler.fixture("tree 10")
    profiler.set(filter="pmf_top pmf_middle")
    profiler.fixture("tree 100")
    dump = profiler.quiet_dump()
    assert dump.calls() == {"pmf_top": 110, "pmf_middle": 200, "pmf_leaf": 60}
    assert {function.name: (function.hooked, function.partial)
            for function in dump["function"]} == \
        {"pmf_top": (1, 0), "pmf_middle": (1, 0), "pmf_leaf": (0, 1)}

    profiler.set(filter="")
    profiler.fixture("tree 1000")
    cleared = profiler.quiet_dump()
    assert cleared.calls() == dump.calls()
    assert cleared.metrics["functions_hooked"] == 0


def test_preview__hooks_nothing(guest):
    profiler = load(guest, filter="pmf_top")
    preview = profiler.preview("pmf_p?ng pmf_nothing :mod:kp_twin")
    assert {(r.name, r.module) for r in preview["function"]} == \
        {("pmf_ping", "kp_fixture"), ("pmf_pong", "kp_fixture")}
    assert {r.text: r.waiting for r in preview["unmatched"]} == \
        {"pmf_nothing": 0, ":mod:kp_twin": 1}
    assert profiler.dump().hooked() == {"pmf_top"}
