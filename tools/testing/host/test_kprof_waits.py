# SPDX-License-Identifier: GPL-2.0
"""kprof waits, and what the other commands make of wakers and locks."""

import json

import pytest

from traces_dump import MS, US
from waits_dump import COMMIT, waits_dump


@pytest.fixture
def waits(tmp_path):
    return waits_dump().save(tmp_path / "waits.dump")


def test_waits__lists_the_pairs_by_time_with_their_chains(kprof, waits):
    journal, data, mutex, spinlock = kprof.json("waits", waits)["waits"]
    assert (journal["path"], journal["count"], journal["sleep_ns"]) == \
        (list(COMMIT), 2, 10 * MS)
    assert (journal["waker"]["task"], journal["waker"]["path"]) == \
        ("jbd2", ["commit", "wake_up"])
    assert journal["lock"] is journal["holder"] is None
    # Half of jbd2's sleeps held up fsync, so half of their causes count.
    assert [(link["depth"], link["sleep_ns"], link["estimated"],
             link["waker"]["path"]) for link in journal["chain"]] == \
        [(1, 8 * MS, False, ["flush"]),
         (2, 6 * MS, True, ["[softirq]", "tick"])]
    assert data["waker"]["interrupt"] and \
        data["waker"]["handler"] == "disk_irq"
    assert (mutex["lock"], mutex["holder"]) == \
        ("big_lock", {"task": "hog", "path": ["hold"]})
    assert (spinlock["lock"], spinlock["time_ns"], spinlock["waker"]) == \
        ("spinlock#7", MS, None)


def test_waits__tells_people_the_same(kprof, waits):
    text = kprof.text("waits", waits)
    for line in ("10.0 ms        2   5.00 ms  dd slept, woken by jbd2\n",
                 "waker in  commit > wake_up\n",
                 "for 8.00 ms in 4 sleeps: jbd2 slept, woken by kworker flush",
                 "for ~6.00 ms in 4 sleeps: kworker slept",
                 "(in 1 of 2, the waker may have slept more",
                 "for big_lock [mod] (mutex), held by hog, woken by queued\n",
                 "holder in hold\n", "never asleep"):
        assert line in text
    assert "\x1b" not in text
    assert "(3 more)" in kprof.text("waits", "-n", 1, waits)


def test_waits__selects_and_sorts(kprof, waits):
    assert [(row["lock"], row["time_ns"], row["holder_path"])
            for row in kprof.csv("waits", "--locks", waits)] == \
        [("big_lock", str(5 * MS), "hold"), ("spinlock#7", str(MS), "")]
    assert [row["waker_task"] for row in
            kprof.csv("waits", "--function", "fsync", waits)] == \
        ["jbd2", "[hardirq]"]
    assert kprof.csv("waits", "-s", "count", waits)[0]["count"] == "9"
    assert "No such wait" in kprof.text("waits", "--function", "hold", waits)


def test_waits__refuses_what_it_cannot_show(kprof, rich):
    assert "--track wakeups" in kprof.error("waits", rich)
    assert "--track wakeups" in kprof.error(
        "export", "-F", "folded", "-v", "woken_ns", rich)
    assert "--timing all" in kprof.error(
        "waits", "--timing", "rotate", "--", "true", status=2)


def test_merge_and_since__add_and_subtract_waits(kprof, waits, tmp_path):
    def tables(*arguments):
        report = kprof.json("waits", *arguments)
        return report["waits"], report["locks"]

    twice = waits_dump(2).save(tmp_path / "twice.dump")
    kprof.run("merge", "-o", "sum.dump", waits, waits_dump().save(
        tmp_path / "again.dump"))
    assert tables("sum.dump") == tables(twice) != tables(waits)
    assert tables("--since", waits, twice) == tables(waits)


def test_export__puts_wakers_above_sleepers(kprof, waits):
    assert sorted(kprof.text("export", "-F", "folded", "-v", "woken_ns",
                             waits).splitlines()) == [
        "fsync;--;end_io;disk_irq [disk];[hardirq] 4000000",
        "fsync;wait_commit;--;wake_up;commit;jbd2 10000000",
        "take;schedule;big_lock [mod];--;queued 3000000"]
    assert "--" not in kprof.text("export", "-F", "callgrind", waits)


def test_slice__moves_sleepers_and_wakers_to_its_paths(kprof, waits):
    def stacks(*options):
        return sorted(kprof.text("export", "-F", "folded", "-v", "woken_ns",
                                 *options, waits).splitlines())

    assert stacks("--under", "wait_commit") == ["wait_commit;--;jbd2 10000000"]
    assert "fsync;--;commit;jbd2 10000000" in stacks("-f", "fsync,commit")
    kprof.run("html", "-o", "slice.html", "--under", "fsync", waits)


def test_slow_and_trace__name_the_wakers_of_sleeps(kprof, waits):
    (call,) = kprof.json("slow", "fsync", waits)["slow_calls"]
    assert (call["waker"]["task"], call["woken_ns"]) == ("jbd2", 5 * MS)
    assert [(sleep["sleep_ns"], sleep["waker"]["path"])
            for sleep in call["sleeps"]] == \
        [(2 * MS, ["[hardirq]", "end_io"]), (5 * MS, ["commit", "wake_up"])]
    assert kprof.csv("slow", "fsync", waits)[0]["waker"] == "jbd2"
    assert "woken by jbd2 in commit > wake_up\n" in \
        kprof.text("slow", "fsync", waits)
    text = kprof.text("trace", "fsync", waits)
    assert "The longest of its 3 sleeps" in text
    assert "woken by [hardirq] disk_irq in [hardirq] > end_io\n" in text


def test_chrome__draws_an_arrow_from_each_waker(kprof, waits):
    kprof.run("merge", "-o", "copy.dump", waits)
    events = json.loads(kprof.text("export", "-F", "chrome",
                                   "copy.dump"))["traceEvents"]
    tracks = {each["tid"]: each["args"]["name"] for each in events
              if each["name"] == "thread_name"}
    (top,) = [each for each in events if each["name"] == "fsync"]
    ends = {(each["ph"], each["id"]): (tracks[each["tid"]],
                                       round(1000 * (each["ts"] - top["ts"])))
            for each in events if "id" in each}
    assert ends == {("s", 2): ("jbd2", 7 * MS + US),
                    ("f", 2): ("dd", 7 * MS + US),
                    ("s", 3): ("[hardirq]", 2 * MS),
                    ("f", 3): ("dd", 2 * MS)}
    assert tracks[77] == "jbd2"


@pytest.mark.parametrize("view, table", [((), "functions"),
                                         (("--tree",), "nodes")])
def test_report__shows_the_counter_that_it_sorts_by(kprof, waits, view, table):
    arguments = (*view, "--sort", "locks_path_wait_ns", waits)
    first, second, *_ = kprof.json("report", *arguments)[table]
    assert (first["name"], first["locks_path_wait_ns"]) == ("take", 6 * MS)
    assert second["locks_path_wait_ns"] == 0
    text = kprof.text("report", *arguments)
    assert "locks_path_wait_ns  " in text and "6.00 ms" in text


def test_report__sorts_the_tree_by_max(kprof, rich):
    rows = kprof.json("report", "--tree", "--sort", "max", "--depth", 1,
                      rich)["nodes"]
    assert (rows[0]["name"], rows[0]["max_ns"]) == ("sync", 2_000_300)
    assert rows == sorted(rows, key=lambda row: -row["max_ns"])
    assert "max(all paths)" in kprof.text("report", "-t", "-s", "max", rich)
