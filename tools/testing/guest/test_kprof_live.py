# SPDX-License-Identifier: GPL-2.0
"""kprof's other commands on the running module."""

import json
import re

import pytest

from clients import load_memory
from live_kprof import calling, kprof, kprof_json, settings
from profiler import DUMP, SYSFS, fixture_command, load
from terminal import COLUMNS, ROWS, TERM, Terminal

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12", "7.3"), pytest.mark.one_kernel,
              pytest.mark.costly]


def test_report__agrees_with_the_proc_file(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("tree 100", "nap 3 1000000", "twins 2", "recurse 2 5 99")
    keys = "calls self_ns total_ns sleep_ns wait_ns irq_ns p99_ns max_ns"
    ours = kprof_json(guest, "report")["functions"]
    assert len(ours) >= 7
    assert sorted([row[key] for key in keys.split()] for row in ours) == \
        sorted([row[key] for key in keys.split()]
               for row in profiler.report().functions)
    piped = guest.run(f"gzip <{DUMP} | kprof report --json -", host=True)
    assert json.loads(piped.stdout)["functions"] == ours


def test_list__is_a_dry_run(guest):
    profiler = load(guest, filter="pmf_top")
    before = settings(profiler)
    result = kprof(guest, "list pmf_leaf 'pmf_mid*' vfs_write :mod:absent")
    assert result.stdout == ("pmf_leaf [kp_fixture]\npmf_middle [kp_fixture]\n"
                             "vfs_write\n"
                             ":mod:absent # waits for its module\n")
    assert "3 functions would be hooked, and 0 skipped" in result.stderr
    assert profiler.dump().hooked() == {"pmf_top"}
    assert settings(profiler) == before

    guest.write("/tmp/rules", result.stdout)
    listed = kprof_json(guest, "list", "@rules '!vfs_*'")
    assert [f["name"] for f in listed["functions"]] == \
        ["pmf_leaf", "pmf_middle"]
    assert listed["unmatched"] == [{"rule": ":mod:absent", "waiting": True}]
    assert re.match(r"# skipped __traceiter_sched_switch: \w",
                    kprof(guest, "list __traceiter_sched_switch").stdout)


def test_list__explains_what_cannot_be_hooked(guest):
    load(guest)
    result = kprof(guest, "list tcp_sendmgs ftrace_caller "
                   "_etext_or_so vfs_read:mod:kp_fixture", status=1,
                   timeout=300)
    for pattern in [
            "tcp_sendmgs .* misspelt.* Near names: tcp_sendmsg",
            "ftrace_caller .* ftrace cannot hook it",
            "_etext_or_so .* no such symbol[^.]*\n",
            "vfs_read:mod:kp_fixture .* but the kernel itself has"]:
        assert re.search(pattern, result.stderr), result.stderr


def test_metrics__intervals_add_up(guest):
    load(guest, filter="pmf_*")
    output = guest.run(f"""
        kprof metrics --json -m calls_returned -i 0.5 -c 0 >out &
        until [ -s out ]; do sleep 0.05; done
        for i in 1 2 3; do {fixture_command("empty 100")}; sleep 0.6; done
        kill -INT $!; wait $!; cat out""", host=True).stdout
    intervals = [json.loads(text) for text in
                 re.findall(r"^\{\n.*?^\}$", output, re.M | re.S)]
    rows = [(row["value"], row["per_second"], one["system"]["elapsed_ns"])
            for one in intervals for row in one["changes"]]
    assert len(rows) > 1 and sum(row[0] for row in rows) == 300
    for count, rate, elapsed_ns in rows:
        assert rate == pytest.approx(count / elapsed_ns * 1e9)
    for earlier, later in zip(intervals, intervals[1:]):
        assert later["system"]["start_ns"] == earlier["system"]["time_ns"]


def test_metrics__a_reset_in_between_is_an_error(guest):
    load(guest, fixture=False)
    guest.start(f"while :; do echo 1 >{SYSFS}/reset; sleep 0.3; done")
    assert "reset between the two snapshots" in \
        kprof(guest, "metrics", status=1).stderr


NAPS = ("nap 300 100000", "nap 2 20000000")


def check_naps(report):
    # A short nap that wakes late can be among the slowest 1% too.
    calls = report["slow_calls"]
    assert [call["path"] for call in calls] in ([["pmf_nap"]] * 2,
                                                [["pmf_nap"]] * 3)
    assert all(call["wall_ns"] >= report["threshold_ns"] for call in calls)
    for call in calls[:2]:
        assert call["sleep_ns"] == pytest.approx(20e6, rel=0.05)
    assert not report["lost"]


def test_slow__picks_its_threshold(guest):
    profiler = load(guest)
    before = settings(profiler)
    alone = "pmf_nap -f pmf_nap"
    report = kprof_json(guest, "slow", f"--strict {alone} {calling(*NAPS)}")
    assert 100_000 < report["threshold_ns"] < 300_000
    check_naps(report)
    assert settings(profiler) == before
    check_naps(kprof_json(guest, "slow", f"{alone} -t 1ms {calling(*NAPS)}"))


def test_slow__admits_the_calls_that_found_no_room(guest):
    load(guest)
    # A call that an interrupt hits can rise above the p99, and is then alone.
    for _ in range(8):
        report = kprof_json(guest, "slow",
                            f"pmf_work -f pmf_work {calling('work 200 9000')}")
        if report["threshold_ns"] <= 9000:
            break
    assert len(report["slow_calls"]) + report["lost"]["lost_slow_calls"] == 200


def test_slow__borrows_from_a_running_recording(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("nap 200 100000")
    before = settings(profiler)
    check_naps(kprof_json(guest, "slow", f"pmf_nap -t 1ms {calling(*NAPS)}"))
    assert 100_000 < kprof_json(guest, "slow",
                                "pmf_nap -d 0.1")["threshold_ns"] < 300_000
    assert settings(profiler) == before
    assert profiler.dump().calls() == {"pmf_nap": 502}
    assert "leaves its filter alone" in \
        kprof(guest, "slow vfs_read", status=1).stderr

    profiler.set(slow_ns=10**6, reset=1)
    profiler.fixture(*NAPS)
    check_naps(kprof_json(guest, "slow", "pmf_nap"))


@pytest.mark.full
def test_slow__takes_its_threshold_from_this_run(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("nap 20 90000000")
    before = settings(profiler)
    report = kprof_json(guest, "slow", f"pmf_nap {calling(*NAPS)}")
    assert 100_000 < report["threshold_ns"] < 300_000
    check_naps(report)
    assert settings(profiler) == before
    assert profiler.dump().calls() == {"pmf_nap": 322}


def test_inflight__shows_who_is_stuck(guest):
    profiler = load(guest, filter="pmf_*")
    holder = profiler.hold(name='a "b";\n<c>')
    guest.run("sleep 2")
    calls = kprof_json(guest, "inflight", "--min-age 2")["inflight"]
    assert [(call["pid"], call["task"], call["state"], call["name"])
            for call in calls] == [
        (holder.pid, 'a "b";\n<c>', "sleeping", name)
        for name in ("pmf_hold", "pmf_held")]
    profiler.fixture("wake")
    holder.wait()
    assert "No task is inside" in kprof(guest, "inflight").stdout


def test_leaks__follow_the_live_module(guest):
    _, memory = load_memory(guest)
    memory("leak 200 64")
    assert [leak["live_count"] for leak in
            kprof_json(guest, "leaks")["leaks"]] == [200]
    memory("bulk")
    assert "No path holds anything" in kprof(guest, "leaks").stdout


def test_top__in_batch_mode_makes_its_own_recording(guest):
    profiler = load(guest)
    before = settings(profiler)
    output = guest.run(f"""
        kprof top -f pmf_leaf -i 2 >out &
        until [ -s out ]; do sleep 0.05; done
        {fixture_command("tree 100")}
        sleep 5; kill -INT $!; wait $!; cat out""", host=True).stdout
    ((seconds, rate),) = re.findall(
        r"^([\d.]+) s of .*\n\n.*\n *([\d.]+) .* pmf_leaf \[", output, re.M)
    assert float(rate) * float(seconds) == pytest.approx(600, rel=0.01)
    assert "No hooked function was called" in output
    assert settings(profiler) == before


def test_top__on_a_terminal(guest):
    load(guest, filter="pmf_*")
    output = guest.run(f"""
        while :; do {fixture_command("tree 10")}; sleep 0.1; done &>/dev/null &
        see() {{ until grep -qs "$1" screen; do sleep 0.1; done; }}
        {{ see pmf_leaf; echo 1 >{SYSFS}/reset; sleep 2
           printf 'cj\\n'; see Callees; sleep 0.2; printf q; sleep 1; }} |
        TERM={TERM} script -qfec \
            'stty rows {ROWS} cols {COLUMNS}; kprof top' /dev/null >screen
        kill $!; cat screen""", host=True).stdout_bytes
    terminal = Terminal()
    terminal.feed(output)
    assert re.search(r"Lost: nothing.*\n\nCallers of pmf_middle .*\n.*\n"
                     r".* pmf_top .*\n\nCallees of .*\n.*\n.* pmf_leaf ",
                     terminal.text), terminal.text
