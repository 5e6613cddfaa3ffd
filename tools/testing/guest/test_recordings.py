# SPDX-License-Identifier: GPL-2.0
"""Several recordings at once, through /proc/net/prof_control."""

import pytest

from loops import Loops
from profiler import TREE_FILTER, Dump, fixture_command, load, within
from recording import STATUS, Channel, Refused, create

US = 1000
# Self times in a round of "tree", by what is hooked. Whatever is not hooked
# is in its caller's.
SELF_US = {
    TREE_FILTER: {"pmf_top": 4, "pmf_top;pmf_middle": 4,
                  "pmf_top;pmf_middle;pmf_leaf": 6},
    "pmf_top": {"pmf_top": 14},
    "pmf_top,pmf_leaf": {"pmf_top": 8, "pmf_top;pmf_leaf": 6},
    "pmf_middle": {"pmf_middle": 10},
}
CALLS = {"pmf_top": 1, "pmf_middle": 2, "pmf_leaf": 6}


def path_calls(rules, rounds):
    return {path: CALLS[path.split(";")[-1]] * rounds
            for path in SELF_US[rules]}


def refusal(channel, command):
    with pytest.raises(Refused) as caught:
        channel.send(command)
    return caught.value


@pytest.mark.parametrize("others", [
    ["pmf_middle"], ["pmf_top,pmf_leaf", TREE_FILTER, "pmf_middle"]],
    ids=["apart", "overlapping"])
def test_times__are_those_of_each_alone(guest, others):
    profiler = load(guest, filter="pmf_top")
    recordings = {"pmf_top": profiler,
                  **{rules: create(guest, filter=rules) for rules in others}}
    profiler.fixture("tree 1000")
    for rules, recording in recordings.items():
        dump = recording.quiet_dump()
        assert dump.path_calls() == path_calls(rules, 1000)
        assert dump.hooked() == set(rules.split(","))
        assert not dump.losses()
        for path, own in SELF_US[rules].items():
            assert within(dump.tree()[path].self_ns / 1000, own * US, 2), \
                (rules, path)


@pytest.mark.machine("smp")
def test_monitor__is_exact_while_others_come_and_go(guest):
    profiler = load(guest, filter=TREE_FILTER)
    batch = f"{fixture_command('tree 200')}; echo >>batches"
    loops = Loops(guest, [batch] * 3)
    dumps = []
    for rules in (*SELF_US, "pmf_leaf,vfs_*"):
        visitor = create(guest, filter=rules)
        dumps.append(profiler.dump())
        visitor.set(reset=1, under="pmf_middle", pids=1)
        dumps.append(profiler.dump())
        visitor.close()
    loops.stop()

    dumps.append(profiler.quiet_dump())
    rounds = 200 * len(guest.read("/tmp/batches"))
    assert dumps[-1].path_calls() == path_calls(TREE_FILTER, rounds)
    assert not dumps[-1].losses()
    for name in CALLS:
        for field in ("calls", "self_ns", "total_ns"):
            series = [dump.function(name)[field] for dump in dumps]
            assert series == sorted(series), (name, field)
            assert len(set(series)) > 2, "there was no load"
    for metric in dumps[0].find("metric", kind="counter", group="profiler"):
        series = [dump.metrics[metric.name] for dump in dumps]
        assert series == sorted(series), metric.name


@pytest.mark.machine("smp")
def test_counts__of_each_are_exact_on_several_cpus(guest):
    profiler = load(guest, filter="pmf_top")
    recordings = {rules: create(guest, filter=rules) for rules in SELF_US}
    jobs = [guest.start(f"named_task worker 'tree {1000 << cpu}'")
            for cpu in range(guest.cpus)]
    create(guest, filter="pmf_leaf,pmf_middle").close()
    for job in jobs:
        job.wait()
    rounds = 1000 * (2**guest.cpus - 1)
    for rules, recording in (*recordings.items(), ("pmf_top", profiler)):
        assert recording.quiet_dump().path_calls() == path_calls(rules, rounds)


def test_open_call__survives_another_recording(guest):
    profiler = load(guest, filter="pmf_held")
    leaving = create(guest, filter="pmf_held,vfs_write")
    holder = profiler.hold()
    late = create(guest, filter="pmf_held")
    leaving.set(reset=1, enable=0)
    assert leaving.dump().metrics["lost_stopped"] >= 2
    leaving.close()
    assert profiler.dump().metrics["calls_in_flight"] == 1

    profiler.fixture("wake")
    holder.wait()
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {"pmf_held": 1}
    assert dump.function("pmf_held").sleep_ns > 0 and not dump.losses()
    assert not late.quiet_dump().calls()


def test_scope__is_each_recordings_own(guest):
    profiler = load(guest, filter="pmf_leaf")
    under = create(guest, filter="pmf_leaf", under="pmf_held")
    elsewhere = create(guest, filter="pmf_leaf", pids=2)
    profiler.fixture("tree 100")
    assert profiler.quiet_dump().calls() == {"pmf_leaf": 600}
    assert profiler.dump().metrics["calls_out_of_scope"] == 0
    for recording in (under, elsewhere):
        dump = recording.quiet_dump()
        assert not dump.calls()
        assert dump.metrics["calls_out_of_scope"] == 600


def test_reset__and_the_next_in_a_place_begin_empty(guest):
    profiler = load(guest, filter="pmf_top")
    first = create(guest, filter="pmf_top")
    profiler.fixture("tree 10")
    profiler.set(reset=1)
    profiler.fixture("tree 5")
    assert profiler.quiet_dump().calls() == {"pmf_top": 5}
    assert first.quiet_dump().calls() == {"pmf_top": 15}
    first.close()
    dump = create(guest, filter="pmf_top").quiet_dump()
    assert dump.metrics["calls_entered"] == 0 and not dump["task"]


def test_track__charges_only_those_that_ask(guest):
    profiler = load(guest, fixture=False, filter="tcp_*")
    tracking = [create(guest, filter=rules, track="slab")
                for rules in ("tcp_sendmsg", "tcp_connect")]
    guest.run("tcp_loop 20")
    tracking.pop().close()
    guest.run("tcp_loop 20")
    dump = tracking[0].dump()
    assert {dump.path(site.node) for site in dump["site"]} == {"tcp_sendmsg"}
    assert sum(site.events for site in dump["site"]) >= 80
    assert not profiler.dump()["counter"]


def test_modules__are_followed_by_every_recording(guest):
    profiler = load(guest, fixture=False, filter="pmf_top:mod:kp_fixture")
    other = create(guest, filter="pmf_leaf:mod:kp_fixture")
    for _ in range(2):
        guest.insmod("kp_fixture")
        profiler.fixture("tree 10")
        guest.run("rmmod kp_fixture")
    assert profiler.quiet_dump().calls() == {"pmf_top": 20}
    assert other.quiet_dump().calls() == {"pmf_leaf": 120}


def test_refusals__have_a_code_and_change_nothing(guest):
    profiler = load(guest, filter="pmf_top")
    recording = create(guest, filter="pmf_leaf")
    other = "kretprobe" if profiler.backend != "kretprobe" else "ftrace"
    for command, code, cause in (
            ("set filter pmf_top no_such", "no_match", "no_such"),
            ("set slow_ns soon", "invalid", "soon"),
            ("set pids 4000000", "not_found", "4000000"),
            (f"set backend {other}", "busy", "another recording"),
            ("set colour red", "invalid", "colour"),
            ("append pids 1", "invalid", "pids"),
            ("get reset", "invalid", "reset"),
            ("dump all", "invalid", "dump"),
            ("create", "invalid", "already"),
            ("return", "invalid", "borrowed"),
            ("sing", "invalid", "sing")):
        refused = refusal(recording, command)
        assert refused.code == code and cause in refused.message, command
    assert recording.send("get filter") == "pmf_leaf\n"
    assert profiler.get("error") == ""
    assert refusal(Channel(guest), "borrow").code == "busy"


def test_the_ninth__is_refused_and_unloading_ends_all(guest):
    profiler = load(guest, filter="pmf_top")
    recordings = [create(guest, filter="pmf_top") for _ in range(7)]
    ninth = Channel(guest)
    refused = refusal(ninth, "create")
    assert refused.code == "too_many" and "all 8" in refused.message
    profiler.fixture("tree 10")
    assert [r.calls for r in Dump(guest.read(STATUS))["recording"]] == [10] * 8
    recordings.pop().close()
    ninth.send("create")
    guest.run("rmmod prof_metrics")


def test_borrow__a_killed_holder_leaves_the_old_settings(guest):
    profiler = load(guest, enable=0, filter="pmf_top", pids=1, slow_ns=77)
    before = profiler.dump().settings
    channel = Channel(guest)
    channel.send("borrow")
    channel.set(filter="pmf_leaf", pids="", slow_ns=0, track="slab", enable=1)
    profiler.fixture("tree 10")
    channel.close()
    dump = profiler.dump()
    assert dump.calls() == {"pmf_leaf": 60} and not dump.hooked()
    assert (dump.settings, profiler.get("filter")) == (before, "pmf_top")
