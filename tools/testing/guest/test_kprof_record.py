# SPDX-License-Identifier: GPL-2.0
"""kprof record: what it profiles, when it stops and what it leaves behind."""

import re

import pytest

from clients import Driver
from live_kprof import (MODULE, calling, kprof, kprof_json, saved, settings,
                        until_recording)
from profiler import SYSFS, Dump, Profiler, fixture_command, load, numbers

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12", "7.3"), pytest.mark.one_kernel,
              pytest.mark.costly]

TREE = {"pmf_top": 10, "pmf_middle": 20, "pmf_leaf": 60}
STRANGER = f"while :; do {fixture_command('empty 1')}; sleep 0.01; done"


def test_record__profiles_the_command_and_its_children_alone(guest):
    profiler = load(guest)
    before = settings(profiler)
    guest.start(STRANGER)
    result = kprof(guest, "record -f 'pmf_*' -- sh -c 'sleep 0.1; "
                   "sh -c \"echo tree 10 >/dev/kp_fixture\"; echo done'")
    assert saved(guest).calls() == TREE
    assert result.stdout.startswith("done\n")
    assert re.search(r"\n +60 .* pmf_leaf \[kp_fixture\]\n", result.stdout)
    assert re.search(r"Overhead removed: \d.*\nLost: nothing", result.stdout)
    assert settings(profiler) == before

    # The module keeps the figures, and the next recording the old file.
    live = kprof_json(guest, "report")
    assert {row["name"]: row["calls"] for row in live["functions"]} == TREE
    assert not live["partial"]
    kprof(guest, "record -a -f 'pmf_*' -- sleep 0.1")
    assert set(saved(guest).calls()) == {"pmf_empty"}
    assert saved(guest, "kprof.dump.old").calls() == TREE


def test_record__runs_the_command_as_another_user(guest):
    load(guest, fixture=False)
    result = kprof(guest, "record -q --user nobody -f __do_sys_getppid -- sh "
                   "-c 'id -u; id -G; echo $USER; grep Cap[EP] /proc/$$/status"
                   "; ls kprof.dump.* 2>/dev/null; true'")
    assert result.stdout.split() == [
        "65534", "65534", "nobody", "CapPrm:", "0" * 16, "CapEff:", "0" * 16]
    assert saved(guest).calls()["__do_sys_getppid"] >= 1


def test_record__under_hooks_all_below(guest):
    load(guest, fixture=False)
    kprof(guest, "record --under tcp_sendmsg -- tcp_loop 50", timeout=300)
    dump = saved(guest)
    assert dump.calls()["tcp_sendmsg"] == 100
    assert dump.calls()["tcp_sendmsg_locked"] == 100
    assert len(dump.calls()) > 50 and "tcp_recvmsg" not in dump.calls()
    assert {path.split(";")[0] for path in dump.path_calls()} == \
        {"tcp_sendmsg"}


@pytest.mark.full
def test_record__a_process_until_it_ends(guest):
    load(guest)
    guest.start(STRANGER)
    guest.run(f"""
        ({until_recording("recording until")}; {fixture_command("tree 10")}) &
        kprof record -f 'pmf_*' -p $! 2>log""", host=True)
    assert saved(guest).calls() == TREE


def test_record__a_cgroup(guest):
    load(guest)
    group = "/sys/fs/cgroup/kprof"
    guest.run(f"mkdir {group}")
    kprof(guest, f"record -f 'pmf_*' --cgroup {group} -- sh -c '"
          f"echo empty 1 >/dev/kp_fixture; echo $$ >{group}/cgroup.procs; "
          "echo tree 10 >/dev/kp_fixture'")
    assert saved(guest).calls() == TREE
    guest.run(f"rmdir {group}")


def test_record__for_a_time_and_to_stdout(guest):
    load(guest)
    result = kprof(guest, "record -f 'pmf_*' -d 1.5 -o - -- sh -c 'echo noise;"
                   " echo tree 10 >/dev/kp_fixture; exec sleep 1000000'")
    dump = Dump(result.stdout)
    assert dump.calls() == TREE
    assert 1.5e9 <= dump.system.time_ns - dump.system.start_ns < 3e9
    assert "noise" in result.stderr and "pmf_leaf" in result.stderr
    assert guest.run("pidof sleep", check=False).status


@pytest.mark.parametrize("signal", ["INT", "TERM", "HUP"])
def test_record__a_signal_saves_and_restores(guest, signal):
    profiler = load(guest)
    profiler.set(enable=0, filter="vfs_read !vfs_write", under="ksys_read",
                 pids=1, slow_ns=5, track="locks")
    before = settings(profiler)
    guest.run(f"""
        kprof record -f 'pmf_*' --slow 1ms --track net -o out 2>log &
        {until_recording("recording until")}
        {fixture_command("tree 10")}
        kill -{signal} $!
        wait $!""", host=True)
    dump = saved(guest, "out")
    assert dump.calls() == TREE
    assert (dump.settings["slow_ns"], dump.settings["track"]) == \
        ("1000000", "net")
    assert settings(profiler) == before


def test_record__saves_a_paused_recordings_figures(guest):
    profiler = load(guest, filter="pmf_*")
    profiler.fixture("tree 10")
    profiler.set(enable=0)
    result = kprof(guest, f"record -f pmf_empty {calling('empty 1')}")
    (name,) = re.findall(r"paused recording to (\S+)", result.stderr)
    assert saved(guest, name).calls() == TREE
    assert saved(guest).calls() == {"pmf_empty": 1}


@pytest.mark.full
def test_record__leaves_a_running_recording_alone(guest):
    profiler = load(guest, filter="pmf_*", gid=77)
    profiler.fixture("tree 5", "empty 3")
    before, generation = settings(profiler), profiler.dump().system.generation

    for options in ("-f vfs_read", "--track net", "-p 1 -f pmf_top"):
        result = kprof(guest, f"record {options} -- true")
        assert "default recording is busy (filter pmf_*)" in result.stderr

    assert "already running" in \
        kprof(guest, f"record {calling('tree 10')}").stderr
    assert saved(guest).calls() == TREE
    assert saved(guest).path_calls()["pmf_top;pmf_middle;pmf_leaf"] == 60
    guest.run("as_user 1000 77 kprof record -d 0.1 -o reader", host=True)
    assert saved(guest, "reader").calls() == {}

    dump = profiler.dump()
    assert dump.calls()["pmf_top"] == 15
    assert (settings(profiler), dump.system.generation) == (before, generation)
    assert "reset between the two snapshots" in kprof(
        guest, f"record -- sh -c 'echo 1 >{SYSFS}/reset'", status=1).stderr


def test_record__counters_cover_only_the_recording(guest):
    profiler = load(guest, fixture=False, track="net")
    packets = "awk '/lo:/ { print \"n\", $3 }' /proc/net/dev"
    guest.run("tcp_loop 500")
    before = numbers(guest.run(packets).stdout)["n"]
    kprof(guest, "record -f tcp_sendmsg -- tcp_loop 20")
    assert saved(guest).metrics["net_rx_packets"] == \
        numbers(guest.run(packets).stdout)["n"] - before
    assert profiler.dump().metrics["net_rx_packets"] > 1000
    assert profiler.get("track") == "net"


def test_record__finds_a_leak(guest):
    memory = Driver(guest, "kp_memory")
    load(guest, fixture=False)
    script = f"{memory.words('leak 1000 512')}; {memory.words('tidy 9 512')}"
    result = kprof(guest, f"record -f 'pmm_*' --track slab -o x.gz -- "
                   f"sh -c '{script}'")
    (leak,) = kprof_json(guest, "leaks", "x.gz")["leaks"]
    assert (leak["path"], leak["live_count"]) == (["pmm_leak"], 1000)
    assert "KASAN" in guest.kernel.config or leak["live"] == 512_000
    assert f"slab: {leak['live']} bytes live in 1000 objects" in result.stdout


def test_record__strict_fails_on_a_loss(guest):
    load(guest)
    result = kprof(guest, "record --strict -q -f 'pmf_*' "
                   f"{calling('recurse 1 140 0')}", status=1)
    lost = saved(guest).metrics["lost_depth"]
    assert lost and f"lost_depth={lost}" in result.stderr
    assert not result.stdout


@pytest.mark.full
def test_record__failures_name_the_cause_and_restore(guest):
    profiler = load(guest)
    before = settings(profiler)
    guest.run("echo precious >kprof.dump")
    for arguments, cause in [
            ("-f pmf_laef -- touch ran", "Near names: pmf_leaf"),
            ("-f 'pmf_[' -- touch ran", "cannot set filter: "),
            ("-f pmf_leaf -p 999999 -d 1", "999999"),
            ("-f pmf_leaf --cgroup /nowhere -d 1", "nowhere"),
            ("-f pmf_leaf --track bananas -d 1", "bananas"),
            ("-f pmf_leaf -o /no/where -- touch ran", "cannot write /no/"),
            ("-f pmf_leaf -- nonesuch", "cannot run nonesuch: No such file"),
            ("-f pmf_leaf -o /dev/full -- true", "still in the module"),
            ("-d 1", "say what to record")]:
        assert cause in kprof(guest, f"record {arguments}", status=1).stderr
        assert settings(profiler) == before
    assert guest.run("ls; cat kprof.dump").stdout == "kprof.dump\nprecious\n"

    result = kprof(guest, "record -f 'pmf_*' -- sh -c "
                   "'echo tree 10 >/dev/kp_fixture; exit 3'", status=1)
    assert "sh exited with status 3" in result.stderr
    assert saved(guest).calls() == TREE


def test_record__reads_rule_files_as_editors_leave_them(guest):
    load(guest)
    guest.write("/tmp/rules", "\ufeff# caf\xe9\r\n\r\n pmf_top \r\n"
                "pmf_leaf [kp_fixture]\t# this too\r\npmf_empty")
    kprof(guest, f"record -f @rules -f pmf_middle {calling('tree 10')}")
    assert saved(guest).hooked() == {*TREE, "pmf_empty"}


@pytest.mark.full
def test_record__loads_the_module(guest):
    job = "record -q -f vfs_write -- dd if=/dev/zero of=x count=7 status=none"
    assert "cannot find the module" in kprof(guest, job, status=1).stderr
    assert "cannot open gone.ko" in \
        kprof(guest, f"record --module gone.ko {job[7:]}", status=1).stderr

    guest.run(f"""mkdir -p tree/tools/kprof bin
        cp {MODULE} tree; cp /run/pm/bin/kprof tree/tools/kprof
        printf '#!/bin/sh\\n[ $1 = prof_metrics ] && insmod {MODULE} gid=9' \
            >bin/modprobe; chmod +x bin/modprobe""")
    for line, gid in [(f"kprof record --module {MODULE} {job[7:]}", "0"),
                      (f"tree/tools/kprof/kprof {job}", "0"),
                      (f"PATH=/tmp/bin:$PATH tree/tools/kprof/kprof {job}",
                       "9")]:
        guest.run(line, host=True)
        assert saved(guest).calls() == {"vfs_write": 7}
        assert guest.read("/sys/module/prof_metrics/parameters/gid") == \
            f"{gid}\n"
        assert Profiler(guest).get("filter") == ""
        guest.rmmod()


def test_errors__say_what_to_do(guest):
    def error(line):
        result = guest.run(line, host=True, check=False)
        assert result.status == 1 and not result.stdout
        return result.stderr

    user = "as_user 1000 1000 kprof"
    for command in ("report", "top", "metrics", "inflight", "leaks"):
        assert "is not loaded. Run kprof record" in error(f"kprof {command}")
    assert "only root may load it" in error(f"{user} record -- true")
    load(guest, fixture=False)
    for command in ("report", "record -f vfs_read -- true", "list vfs_read"):
        assert "Use sudo" in error(f"{user} {command}")
    assert "initial network namespace" in error("unshare -n kprof report")
    assert "kprof top -f" in error("kprof top")


def test_errors__lockdown(guest):
    if "SECURITY_LOCKDOWN_LSM" not in guest.kernel.config:
        pytest.skip("the kernel has no lockdown")
    guest.reusable = False
    result = guest.run(f"""mount -t securityfs none /sys/kernel/security
        echo integrity >/sys/kernel/security/lockdown
        kprof record --module {MODULE} -- true""", host=True, check=False)
    assert result.status == 1
    assert "in lockdown" in result.stderr and "mokutil" in result.stderr


@pytest.mark.parametrize("idle_first", [0, 7])
def test_budget__unhooks_the_tiny_and_hot(guest, idle_first):
    load(guest)
    work = ["empty 2000", "work 1 500000"]
    loop = "; ".join(map(fixture_command, work))
    result = kprof(guest, "record --budget 10% --timing all -f 'pmf_*' "
                   f'-- sh -c "sleep {idle_first}; '
                   f'for i in \\$(seq 900); do {loop}; done"', timeout=300)
    dump = saved(guest)
    assert [f.name for f in dump.find("function", partial=1)] == ["pmf_empty"]
    assert 0 < dump.calls()["pmf_empty"] < 900 * 2000 / 2
    assert dump.calls()["pmf_work"] == 900
    assert re.search(r"Unhooked on the way.*\n +pmf_empty", result.stdout)
    (percent,) = re.findall(r"the overhead was ([\d.]+)%", result.stderr)
    assert float(percent) < 10
    assert Profiler(guest).get("filter") == ""


@pytest.mark.parametrize("hot_calls, unhooked", [(600, []),
                                                 (20000, ["pmf_empty"])])
def test_budget__rotates_before_it_unhooks(guest, hot_calls, unhooked):
    profiler = load(guest)
    work = [f"empty {hot_calls}", "work 1 500000"]
    loop = "; ".join(map(fixture_command, work))
    result = kprof(guest, "record --budget 10% -f 'pmf_*' -- sh -c "
                   f'"for i in \\$(seq 1200); do {loop}; done"', timeout=300)
    dump = saved(guest)
    assert [f.name for f in dump.find("function", partial=1)] == unhooked
    assert (dump.calls()["pmf_empty"] == 1200 * hot_calls) == (not unhooked)
    assert dump.calls()["pmf_work"] == 1200
    assert f"timing rotate, and unhooked {len(unhooked)} " in result.stderr
    assert "Estimated: " in result.stdout
    (percent,) = re.findall(r"the overhead was ([\d.]+)%", result.stderr)
    assert float(percent) < 10
    assert profiler.get("timing") == "all"


def test_budget__that_holds_unhooks_nothing(guest):
    load(guest)
    result = kprof(guest, "record --budget 10% -f 'pmf_*' "
                   f"{calling('work 500 500000')}", timeout=300)
    assert "unhooked 0 functions; the overhead was" in result.stderr
    assert saved(guest).calls() == {"pmf_work": 500}


@pytest.mark.full
def test_record__strict_passes_for_make_with_everything_hooked(guest):
    load(guest, fixture=False)
    guest.write("/tmp/Makefile", "all: a b c\na b c:\n\techo $@ | cat >$@\n")
    result = kprof(guest, "record --strict -- make -s -j3", timeout=300)
    assert "Lost: nothing" in result.stdout
    assert saved(guest).calls()["do_exit"] >= 9


def test_slow__names_the_task_as_it_is_after_an_exec(guest):
    load(guest, fixture=False)
    rows = kprof_json(guest, "slow", "vfs_write -f vfs_write -t 1 -- sh -c '"
                      "echo >a; "
                      "exec dd if=/dev/zero of=b count=3 status=none'")
    assert sorted(row["task"] for row in rows["slow_calls"]) == \
        ["dd", "dd", "dd", "sh"]
