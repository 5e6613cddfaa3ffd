# SPDX-License-Identifier: GPL-2.0
"""Settings, as files and as module parameters."""

import contextlib

import pytest

from profiler import METRICS, SYSFS, Profiler, load, need_ftrace_switch

FTRACE_ENABLED = "/proc/sys/kernel/ftrace_enabled"


def test_defaults__hook_nothing_and_say_what_to_do(guest):
    profiler = load(guest)
    profiler.fixture("tree 10")
    assert {name: profiler.get(name) for name in (
        "filter", "under", "pids", "cgroup", "error", "enable", "slow_ns")} \
        == {"filter": "", "under": "", "pids": "", "cgroup": "", "error": "",
            "enable": "1", "slow_ns": "0"}
    report = profiler.report()
    assert f"{SYSFS}/filter" in report.text
    assert report.metrics["functions_hooked"] == 0
    assert not report.functions

    settings = profiler.quiet_dump().settings
    for limit, least in (("max_depth", 128), ("max_tasks", 32768),
                         ("max_nodes", 262144), ("max_resources", 1000000)):
        assert int(settings[limit]) >= least


def test_enable__unhooks_and_keeps_the_figures(guest):
    profiler = load(guest, filter="pmf_top", enable=0)
    for enable, rounds, calls in ((0, 1, 0), (1, 10, 10), (1, 5, 15),
                                  (0, 100, 15), (1, 1000, 1015)):
        profiler.set(enable=enable)
        profiler.fixture(f"tree {rounds}")
        dump = profiler.quiet_dump()
        assert dump.calls().get("pmf_top", 0) == calls
        assert dump.metrics["functions_hooked"] == enable
        assert profiler.get("enable") == str(enable)
        assert ("pmf_top" in guest.read(
            "/sys/kernel/tracing/enabled_functions")) <= enable


@pytest.mark.kcfi
def test_reset__clears_the_profile_and_keeps_the_hooks(guest):
    profiler = load(guest, filter="pmf_*", slow_ns=1000)
    profiler.fixture("tree 100", "recurse 1 200 0")
    before = profiler.quiet_dump()
    assert before.losses() and before["slow"]

    profiler.set(reset=1)
    dump = profiler.quiet_dump()
    assert dump.system.generation == before.system.generation + 1 == \
        dump.metrics["generation"]
    assert dump.system.load == before.system.load
    assert dump.system.start_ns >= before.system.time_ns
    assert dump.hooked() == before.hooked()
    assert not (dump.calls() or dump.path_calls() or dump.losses() or
                dump["bucket"] or dump["slow"] or dump["task"])

    profiler.fixture("recurse 1 1 1000")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {"pmf_recurse": 1}
    recurse = dump.function("pmf_recurse")
    assert recurse.min_total_ns == recurse.max_total_ns > 900


def test_bad_values__are_refused_with_the_cause(guest):
    profiler = load(guest, filter="pmf_top", slow_ns=5000)
    before = profiler.dump()
    for name, value in (("enable", "maybe"), ("reset", "please"),
                        ("slow_ns", "-5"), ("slow_ns", "fast"),
                        ("slow_ns", "1" + "0" * 30), ("track", "nonsense"),
                        ("backend", "magic")):
        assert value in profiler.refusal(name, value), name
    after = profiler.dump()
    assert after.settings == before.settings
    assert after.system.generation == before.system.generation

    profiler.set(slow_ns=" 7000 \r", enable="0\r")
    assert (profiler.get("slow_ns"), profiler.get("enable"),
            profiler.get("error")) == ("7000", "0", "")


@pytest.mark.kcfi
def test_parameters__set_the_same_things(guest):
    profiler = load(guest, filter="pmf_t*,!pmf_tail_*", under="pmf_middle",
                    pids=1, cgroup="/", slow_ns=123, enable=0)
    assert profiler.get("filter").split() == ["pmf_t*", "!pmf_tail_*"]
    assert [profiler.get(name) for name in
            ("under", "pids", "cgroup", "slow_ns", "enable")] == \
        ["pmf_middle", "1", "/", "123", "0"]


def test_parameters__a_bad_one_fails_the_load_cleanly(guest):
    for parameter, cause in (
            ("filter=tcp_sendmgs", "no function matches tcp_sendmgs"),
            ("filter=tcp_sendmsg pids=31999", "31999"),
            ("backend=magic", "magic"), ("max_depth=0", "max_depth"),
            ("max_nodes=4000000000", "max_nodes")):
        assert guest.insmod(params=parameter, check=False).status, parameter
        assert cause in guest.log()
        guest.run(f"test ! -e {SYSFS}; test ! -e {METRICS}")
    guest.insmod()


@pytest.mark.parametrize("when", ("before", "after"))
def test_ftrace_disabled__never_silent_zeros(guest, when):
    need_ftrace_switch(guest)
    guest.insmod("kp_fixture")
    if when == "before":
        guest.write(FTRACE_ENABLED, "0")
    guest.insmod()
    profiler = Profiler(guest)
    with contextlib.suppress(OSError):
        profiler.set(filter="pmf_top")
    with contextlib.suppress(OSError):
        guest.write(FTRACE_ENABLED, "0")
    profiler.fixture("tree 10")

    assert profiler.dump().calls() == {"pmf_top": 10} or \
        "ftrace_enabled" in profiler.get("error")
    guest.write(FTRACE_ENABLED, "1")


@pytest.mark.one_kernel
def test_write__that_waits_for_another_can_be_killed(guest):
    """The first filter takes tenths of a second, to list the functions."""
    profiler = load(guest)
    guest.run(f"""echo pmf_top >{SYSFS}/filter &
        sleep 0.02
        echo 1234 >{SYSFS}/slow_ns &
        sleep 0.02
        kill -KILL $!
        wait""")
    assert (profiler.get("filter"), profiler.get("slow_ns")) == \
        ("pmf_top", "0")
