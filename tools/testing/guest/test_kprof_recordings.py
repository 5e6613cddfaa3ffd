# SPDX-License-Identifier: GPL-2.0
"""kprof beside other recordings: its own one, its death, and kprof status."""

import re

import pytest

from live_kprof import (calling, kprof, kprof_json, recordings, saved,
                        settings, start_kprof)
from profiler import fixture_command, load

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12", "7.3"), pytest.mark.one_kernel,
              pytest.mark.costly]

OWN = "takes a recording of its own"


def test_record__takes_its_own_beside_a_running_one(guest):
    profiler = load(guest, filter="pmf_top,pmf_leaf")
    profiler.fixture("tree 5")
    before, generation = settings(profiler), profiler.dump().system.generation

    result = kprof(guest, "record -f pmf_middle,pmf_leaf --slow 1 "
                   f"{calling('tree 10')}")
    assert re.search(rf"busy \(filter pmf_top pmf_leaf\).* {OWN}",
                     result.stderr)
    assert saved(guest).path_calls() == \
        {"pmf_middle": 20, "pmf_middle;pmf_leaf": 60}
    assert saved(guest)["slow"]

    dump = profiler.dump()
    assert dump.path_calls() == {"pmf_top": 15, "pmf_top;pmf_leaf": 90}
    assert (settings(profiler), dump.system.generation) == (before, generation)
    assert list(recordings(guest)) == [0]


def test_record__two_kprofs_keep_apart(guest):
    profiler = load(guest)
    before = settings(profiler)
    result = kprof(guest, "record -f pmf_top -a -- kprof record -f pmf_leaf "
                   f"-o second {calling('tree 10')}")
    assert result.stderr.count(OWN) == 1
    assert saved(guest).calls() == profiler.dump().calls() == {"pmf_top": 10}
    assert saved(guest, "second").calls() == {"pmf_leaf": 60}
    assert settings(profiler) == before


def test_record__on_its_own_leaves_the_default_to_the_next(guest):
    profiler = load(guest, filter="pmf_top")
    start_kprof(guest, "record -f pmf_leaf")
    profiler.set(filter="")
    result = kprof(guest, f"record -f pmf_middle {calling('tree 10')}")
    assert OWN not in result.stderr
    assert profiler.dump().calls() == {"pmf_middle": 20}


def test_record__on_its_own_counts_only_its_time(guest):
    profiler = load(guest, fixture=False, filter="vfs_fsync", track="net")
    guest.run("tcp_loop 500")
    before = profiler.dump().metrics["net_rx_packets"]
    kprof(guest, "record -f tcp_sendmsg --track net -- tcp_loop 20")
    assert saved(guest).metrics["net_rx_packets"] == \
        profiler.dump().metrics["net_rx_packets"] - before > 0


@pytest.mark.full
def test_record__on_its_own_names_the_cause_of_a_failure(guest):
    profiler = load(guest, filter="pmf_top")
    before = settings(profiler)
    for arguments, cause in [
            ("-f pmf_laef -- touch ran", "Near names: pmf_leaf"),
            ("-f 'pmf_[' -- touch ran", "cannot set filter: "),
            ("-f pmf_leaf -p 999999 -d 1", "999999"),
            ("-f pmf_leaf --track bananas -d 1", "bananas"),
            ("-f pmf_leaf -o /dev/full -- true", "the dump is lost"),
            ("--budget 5% -d 1", "say what to record")]:
        assert cause in kprof(guest, f"record {arguments}", status=1).stderr
    assert guest.run("ls").stdout == ""
    assert (settings(profiler), profiler.get("error")) == (before, "")
    assert list(recordings(guest)) == [0]


def test_budget__unhooks_from_its_own_recording_alone(guest):
    profiler = load(guest, filter="pmf_empty")
    loop = "; ".join(map(fixture_command, ["empty 2000", "work 1 500000"]))
    kprof(guest, "record --budget 10% -f 'pmf_*' -- sh -c "
          f'"for i in \\$(seq 600); do {loop}; done"', timeout=300)
    dump = saved(guest)
    assert [f.name for f in dump.find("function", partial=1)] == ["pmf_empty"]
    assert dump.calls()["pmf_work"] == 600
    assert profiler.dump().calls() == {"pmf_empty": 600 * 2000}
    assert not profiler.dump().find("function", partial=1)


def test_top_and_slow__take_their_own(guest):
    profiler = load(guest, filter="pmf_top")
    before = settings(profiler)
    report = kprof_json(guest, "slow", "pmf_nap -f pmf_nap -t 1ms "
                        f"{calling('nap 3 1000', 'nap 2 20000000')}")
    assert [call["path"] for call in report["slow_calls"]] == [["pmf_nap"]] * 2

    guest.start(f"while :; do {fixture_command('tree 1')}; sleep 0.05; done")
    result = kprof(guest, "top -f pmf_leaf -c 1 -i 0.3")
    assert OWN in result.stderr
    assert "pmf_leaf [" in result.stdout and "pmf_top" not in result.stdout
    assert settings(profiler) == before
    assert set(profiler.dump().calls()) == {"pmf_top"}


@pytest.mark.parametrize("busy", [False, True], ids=["default", "own"])
def test_sigkill__ends_the_recording_while_the_command_lives(guest, busy):
    profiler = load(guest)
    profiler.set(enable=int(busy), filter="pmf_top", slow_ns=5)
    before = settings(profiler)
    job = start_kprof(guest, "record -f pmf_leaf --track net -- sh -c "
                      "'echo $$ >pid; echo ready >&2; exec sleep 1000000'",
                      "ready")
    command = int(guest.read("/tmp/pid"))
    (mine,) = [r for r in recordings(guest).values() if r["pid"] == job.pid]
    assert (mine["default"], mine["running"]) == (not busy, True)

    guest.run(f"kill -KILL {job.pid}")
    assert job.wait(check=False).status == 128 + 9
    assert "prof_" not in guest.run(f"ls -l /proc/{command}/fd/").stdout
    assert settings(profiler) == before
    assert [(r["id"], r["pid"]) for r in recordings(guest).values()] == \
        [(0, None)]
    assert "pmf_leaf" not in \
        guest.read("/sys/kernel/tracing/enabled_functions")


def test_record__the_ninth_is_refused_with_the_cause(guest):
    profiler = load(guest, filter="pmf_top")
    jobs = [start_kprof(guest, f"record -q -f pmf_leaf -o dump{number}")
            for number in range(7)]
    assert len(recordings(guest)) == 8

    error = kprof(guest, "record -f pmf_leaf -- touch ran", status=1).stderr
    assert re.search(r"cannot make another: .*\b(8|eight)\b", error), error
    assert "kprof status" in error
    assert not {"ran", "kprof.dump"} & set(guest.run("ls").stdout.split())

    profiler.fixture("tree 10")
    assert jobs[0].kill("TERM").status == 0
    assert saved(guest, "dump0").calls() == {"pmf_leaf": 60}
    kprof(guest, f"record -f pmf_middle {calling('tree 1')}")
    assert saved(guest).calls() == {"pmf_middle": 2}


def test_status__tells_who_records_what_at_what_cost(guest):
    profiler = load(guest, filter="pmf_top", gid=77)
    job = start_kprof(guest, "record -f pmf_leaf,pmf_middle --slow 1s")
    profiler.fixture("tree 1000")

    default, own = recordings(guest).values()
    assert default.items() >= {
        "default": True, "pid": None, "running": True, "filter": "pmf_top",
        "functions": 1, "calls": 1000, "lost": 0, "slow_ns": 0}.items()
    assert own.items() >= {
        "default": False, "pid": job.pid, "task": "kprof", "running": True,
        "filter": "pmf_leaf pmf_middle", "functions": 2, "calls": 8000,
        "lost": 0, "slow_ns": 10**9}.items()
    assert 0 < own["cost_percent"] == \
        pytest.approx(100 * own["overhead_ns"] / own["elapsed_ns"])

    text = guest.run("as_user 1000 77 kprof status", host=True).stdout
    assert re.search(rf"\n{own['id']} +{job.pid} +kprof +yes +2 +8000 .*% +"
                     r"filter pmf_leaf pmf_middle; slow 1.00 s\n", text), text
