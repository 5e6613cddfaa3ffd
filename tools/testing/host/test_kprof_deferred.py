# SPDX-License-Identifier: GPL-2.0
"""Deferred work in saved dumps, and the hint that it was left out."""

import json

import pytest

from deferred_dump import DELAY_NS, TIMER_ROOT, WORK_ROOT, deferred_dump
from kprof_dumps import Dump
from traces_dump import MS, US

TREE = [("send", 1, 9 * US, 112 * US), ("queue", 2, 1 * US, 112 * US),
        ("[work]", 3, 105 * US, 7 * US), ("crypt", 4, 100 * US, 7 * US),
        ("[timer]", 5, 7 * US, 0), ("check", 2, 6 * US, 0)]


@pytest.fixture
def sample(tmp_path):
    return deferred_dump().save(tmp_path / "deferred.dump")


def tree(kprof, *arguments, times=1):
    return [(row["name"], row["depth"], row["total_ns"] / times,
             row["deferred_ns"] / times)
            for row in kprof.json("report", "--tree", *arguments)["nodes"]]


def test_tree__has_the_work_under_its_submitter(kprof, sample):
    assert tree(kprof, sample) == TREE
    rows = kprof.json("report", "--tree", sample)["nodes"]
    assert [row["parent"] for row in rows[1:5]] == \
        [row["id"] for row in rows[:4]]
    assert [row["name"] for row in rows if row["deferred"]] == \
        ["[work]", "crypt", "[timer]"]
    assert tree(kprof, "--depth", 3, sample) == TREE[:3] + TREE[5:]
    text = kprof.run("report", "--tree", sample).stdout
    assert "[work] crypt" in text and "Deferred: 112 us" in text


def test_paths__lead_through_the_submitter(kprof, sample):
    path = ["send", "queue", "[work]", "crypt"]
    (leak,) = kprof.json("leaks", sample)["leaks"]
    (error,) = kprof.json("errors", sample)["errors"]
    assert leak["path"] == error["path"] == path
    assert error["outcome"] == "returned"
    assert kprof.json("report", "--callees", "queue", sample)["callees"] == []


def test_merge_and_subtract__keep_the_origins(kprof, sample, tmp_path):
    kprof.run("merge", "-o", tmp_path / "sum", sample, sample)
    assert tree(kprof, tmp_path / "sum", times=2) == TREE
    later = deferred_dump(4).save(tmp_path / "later")
    assert tree(kprof, "--since", sample, later, times=3) == TREE


@pytest.mark.parametrize("value, own, crypt", [
    ("self_ns", 9 * US, 100 * US), ("sleep_ns", 1 * US, MS)])
def test_folded__adds_nothing_to_the_submitter(kprof, sample, value, own,
                                               crypt):
    output = kprof.run("export", "--format", "folded", "--value", value,
                       sample)
    stacks = {tuple(stack.split(";")): int(ns) for stack, ns in
              (line.rsplit(" ", 1) for line in output.stdout.splitlines())}
    assert sum(stacks[stack] for stack in stacks if "send" in stack) == own
    assert {stack: stacks[stack] for stack in stacks if "crypt" in stack} == {
        ("[deferred]", "from send", "from queue", "to crypt", "[work]",
         "crypt"): crypt}


def test_chrome__has_an_arrow_from_the_call_that_deferred(kprof, sample):
    events = json.loads(kprof.run("export", "--format", "chrome",
                                  sample).stdout)["traceEvents"]
    calls = {event["name"]: event for event in events if event["ph"] == "X"}
    start, end = (event for event in events if event["ph"] in "sf")
    queue, work = calls["queue"], calls["[work]"]
    assert (start["ph"], start["tid"], start["id"]) == ("s", 41, end["id"])
    assert queue["ts"] <= start["ts"] < queue["ts"] + queue["dur"]
    assert (end["tid"], end["ts"]) == (9, work["ts"])
    assert work["args"]["delay_ns"] == DELAY_NS


def test_reader__refuses_an_origin_that_is_no_call(kprof, tmp_path):
    dump = deferred_dump()
    dump.nodes[TIMER_ROOT]["origin"] = dump.nodes[WORK_ROOT]["id"]
    result = kprof.run("report", dump.save(tmp_path / "dump"), status=1)
    assert "origin" in result.stderr


@pytest.mark.parametrize("outside, follow, hint", [
    (986, 0, True), (2, 0, False), (986, 1, False)])
def test_summary__says_when_much_was_out_of_scope(kprof, tmp_path, outside,
                                                  follow, hint):
    dump = Dump()
    dump.call("send", 10, times=14)
    dump.add("setting", name="follow", value=follow)
    dump.metric("calls_entered", 14)
    dump.metric("calls_out_of_scope", outside)
    text = kprof.run("report", dump.save(tmp_path / "dump")).stdout
    assert [word in text for word in ("98%", "--follow", " -a ")] == [hint] * 3


@pytest.mark.parametrize("pids", ["", "7"])
def test_summary__advises_all_tasks_only_if_some_were_left_out(kprof, tmp_path,
                                                               pids):
    dump = Dump()
    dump.call("send", 10)
    dump.add("setting", name="when", value="function=send;key=size")
    dump.add("setting", name="pids", value=pids)
    dump.metric("calls_entered", 1)
    dump.metric("calls_out_of_scope", 99)
    text = kprof.run("report", dump.save(tmp_path / "dump")).stdout
    assert "99% of the hooked functions' calls, made outside --when" in text
    assert (" -a " in text) == bool(pids)
