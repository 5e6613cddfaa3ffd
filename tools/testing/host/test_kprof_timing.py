# SPDX-License-Identifier: GPL-2.0
"""Estimates, ranges and counts without times, in kprof's reports."""

import gzip
import re

import pytest

from kprof_dumps import Dump, counted_dump, rotated_dump


@pytest.fixture
def rotated(tmp_path):
    return rotated_dump().save(tmp_path / "rotated")


@pytest.fixture
def counted(tmp_path):
    return counted_dump().save(tmp_path / "counted")


def pick(row, keys):
    return tuple(row[key] for key in keys.split())


RANGES = "timed_calls total_low_ns total_high_ns self_low_ns self_high_ns"


def test_ranges_are_the_dumps_and_come_last(kprof, rotated):
    rows = kprof.functions(rotated)
    assert pick(rows["hot"], RANGES) == \
        (100, 900_000, 1_200_000, 700_000, 1_400_000)
    assert (rows["hot"]["estimated"], rows["rare"]["estimated"]) == \
        (True, False)
    assert list(kprof.csv("report", rotated)[0])[-10:] == \
        ["min_ns", *RANGES.split(), "estimated", "file", "line", "inlined_in"]
    node = kprof.json("report", "--tree", rotated)["nodes"][1]
    assert pick(node, "name total_low_ns total_high_ns estimated") == \
        ("hot", 850_000, 1_250_000, True)
    assert re.search(r"100 +900 us +1.20 ms +700 us +1.40 ms +e +hot\n",
                     kprof.text("report", "--ranges", rotated))
    assert re.search(r"850 us +1.25 ms +hot\n",
                     kprof.text("report", "--ranges", "--tree", rotated))
    assert "900 us" not in kprof.text("report", rotated)


@pytest.mark.parametrize("view, mark", [
    ("report", "self(e)"), ("report --tree", "calls(e)"),
    ("report --by module", "self(e)"), ("report --by task", "cpu(e)"),
    ("report --callers hot", "total(e)"), ("report --hist hot", "count(e)"),
    ("top -b", "self%(e)"), ("export -F callgrind", "desc: Profile: Estim")])
def test_estimates_are_marked(kprof, rotated, rich, view, mark):
    text = kprof.text(*view.split(), rotated)
    assert mark in text and "Estimated: " in text
    exact = kprof.text(*view.replace("hot", "copy").split(), rich)
    assert "(e)" not in exact and "Estimated" not in exact


def test_stacks_say_that_they_are_estimates(kprof, rotated):
    result = kprof.run("export", "-F", "folded", rotated)
    assert result.stdout == "rare 5000000\nrare;hot 1000000\n"
    assert "Estimated: " in result.stderr
    kprof.run("export", "-F", "pprof", "-o", "out", rotated)
    assert b"Estimated: " in \
        gzip.decompress((kprof.directory / "out").read_bytes())


def test_percentiles_follow_the_weights(kprof):
    dump = rotated_dump()
    dump.buckets[dump.function("hot")["id"]] = {(96, 111): 8900,
                                                (896, 1023): 200}
    dump.function("hot").update(max_ns=1000)
    row = kprof.functions(dump.save(kprof.directory / "dump"))["hot"]
    assert pick(row, "p90_ns p99_ns") == (103, 955)


def test_counts_alone_never_read_as_no_time(kprof, counted):
    rows = kprof.functions(counted)
    assert list(rows) == ["often", "at_times"]
    assert {value for key, value in rows["often"].items()
            if key.endswith(("_ns", "_percent"))} == {None}
    assert pick(kprof.csv("report", counted)[0], "calls self_ns timed_calls") \
        == ("900", "", "0")
    for view in ("report", "top -b"):
        text = kprof.text(*view.split(), counted)
        assert re.search(r"\d( +-)+ +often\n.*at_times", text)
        assert "Only counts were taken" in text and "~" not in text
    (module,) = kprof.json("report", "--by", "module", counted)["modules"]
    assert pick(module, "calls self_ns") == (905, None)


@pytest.mark.parametrize("line, status", [
    ("report --tree", 0), ("report --callers often", 0),
    ("report --callees often", 0), ("report --by task", 0),
    ("report --hist often", 0), ("inflight", 0), ("slow often", 1),
    ("export -F folded", 1), ("export -F callgrind", 1),
    ("diff --fail-over 5% counted", 1)])
def test_views_say_why_counts_are_not_enough(kprof, counted, line, status):
    result = kprof.run(*line.split(), counted, status=status)
    assert re.search("only counted|has only counts",
                     result.stdout + result.stderr)


def hooked(calls_below, self_ns=1000, cost_ns=60, excess=0.3):
    """Return a dump in which each hook left an excess in its caller's time."""
    dump = Dump()
    dump.metric("cost_call_outer_ps", cost_ns * 1000, "gauge")
    dump.call("f", self_ns + round(calls_below * cost_ns * excess),
              *[("g", 0)] * calls_below, times=100)
    dump.function("f")["overhead_ns"] = 100 * cost_ns * (calls_below + 1)
    return dump


def test_an_older_dump_gets_ranges(kprof):
    path = hooked(9).save(kprof.directory / "dump")
    assert pick(kprof.functions(path)["f"], "total_low_ns total_high_ns") == \
        (116_200 - 30_000 - 1200, 116_200 + 9600 + 1200)


@pytest.mark.parametrize("calls_below, lines", [(1, 0), (50, 1)])
def test_wide_ranges_name_the_remedy(kprof, calls_below, lines):
    path = hooked(calls_below).save(kprof.directory / "dump")
    assert len(re.findall("^Wide ranges: .*--timing rotate",
                          kprof.text("report", path), re.M)) == lines
    assert kprof.json("report", path)["wide_ranges"] == bool(lines)


def sampled(ns, timing="rotate"):
    dump = Dump(ranges=1, estimated=int(timing == "rotate"))
    dump.add("setting", name="timing", value=timing)
    dump.call("f", ns, times=100)
    dump.function("f")["overhead_ns"] = 400_000
    dump.function("f").update(untimed=90 * (timing == "rotate"), **{
        f"{time}_{side}_ns": 10_000
        for time in ("total", "self") for side in ("below", "above")})
    return dump


@pytest.mark.parametrize("value", ["total_ns", "self_ns"])
@pytest.mark.parametrize("before, after, verdict", [
    (hooked(10), hooked(40), "unsure"),
    (hooked(40), hooked(10), "unsure"),
    (hooked(10), hooked(40, 2000), "regressed"),
    (hooked(200), hooked(200, 1300), "regressed"),
    (hooked(200, excess=0), hooked(200, 1100, 66, excess=0), "regressed"),
    (sampled(1000), sampled(1150), "unsure"),
    (sampled(1000), sampled(1300), "regressed"),
    (sampled(1000, "all"), sampled(1150, "all"), "regressed"),
    (sampled(1000), sampled(1150, "all"), "unsure")], ids=range(9))
def test_diff_is_sure_only_of_what_the_profiler_cannot_cause(
        kprof, value, before, after, verdict):
    line = ["--fail-over", "5%", "-f", "f", "--value", value,
            before.save(kprof.directory / "a"),
            after.save(kprof.directory / "b")]
    status = int(verdict == "regressed")
    (row,) = kprof.json("diff", *line, status=status)["functions"]
    assert [key for key in ("unsure", "regressed") if row[key]] == [verdict]
    assert ("\n? not sure" in kprof.text("diff", *line, status=status)) \
        == (verdict == "unsure")


def test_diff_names_unlike_timings(kprof, rich, rotated):
    assert re.search("rich.dump has timing all and .*rotated has timing rot",
                     kprof.text("diff", rich, rotated))
    assert "has timing" not in kprof.text("diff", rotated, rotated)


def test_a_merge_adds_widths(kprof, rich, rotated):
    kprof.run("merge", "-o", "sum", rich, rotated, rotated)
    assert pick(kprof.functions("sum")["hot"], RANGES) == \
        (200, 1_800_000, 2_400_000, 1_400_000, 2_800_000)
    report = kprof.json("report", "--tree", "sum")
    assert pick(report, "timing estimated") == ("mixed", True)
    assert pick(report["nodes"][1], "name total_low_ns") == ("hot", 1_700_000)


def test_counts_do_not_merge_into_times(kprof, counted):
    timed = Dump(load=1)
    timed.call("often", 50)
    timed.save(kprof.directory / "timed")
    for pair in ((counted, "timed"), ("timed", counted)):
        assert "only counts" in kprof.error("merge", *pair)
    kprof.run("merge", "-o", "sum", counted, counted)
    assert pick(kprof.functions("sum")["often"], "calls total_ns") == \
        (1800, None)


def test_an_interval_keeps_its_range_and_its_sums(kprof):
    def snapshot(name, time_ns, width, left, right):
        dump = Dump(ranges=1, estimated=1, time_ns=time_ns)
        dump.call("f", 100, above=("left",), times=left)
        dump.call("f", 100, above=("right",), times=right)
        dump.function("f").update(untimed=left + right - 64,
                                  total_below_ns=width, total_above_ns=width)
        return dump.save(kprof.directory / name)

    # The range narrowed, and the share of the path through "left" fell.
    pair = ("--since", snapshot("a", 2 * 10**9, 5000, 200, 100),
            snapshot("b", 3 * 10**9, 4000, 150, 250))
    assert pick(kprof.functions(*pair)["f"],
                "total_low_ns total_ns total_high_ns p99_ns") == \
        (8000, 10_000, 12_000, None)
    assert [pick(node, "name calls self_ns") for node in
            kprof.json("report", "--tree", *pair)["nodes"]] == \
        [("right", 0, 0), ("f", 100, 10_000)]
