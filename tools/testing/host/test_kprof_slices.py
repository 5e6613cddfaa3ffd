# SPDX-License-Identifier: GPL-2.0
"""--under, --filter and --per, against dumps of narrower recordings."""

import json
import random

import pytest

from deferred_dump import deferred_dump
from kprof_dumps import SAMPLES, Dump, counted_dump, rotated_dump
from traces_dump import traces_dump
from values_dump import values_dump

SUMS = ("calls", "self_ns", "total_ns", "calls_made")


def random_call(draw, depth=0):
    """Return a name, a self time and callees. Six names make it recursive."""
    return (draw.choice("abcdef"), draw.randrange(1, 1000),
            *(random_call(draw, depth + 1)
              for _ in range(draw.randrange(4) if depth < 5 else 0)))


def outermost(calls, name):
    for call in calls:
        yield from [call] if call[0] == name else outermost(call[2:], name)


def folded(calls, kept):
    """Return the calls that hooks on kept see, and the time of the others."""
    seen, unseen_ns = [], 0
    for name, self_ns, *callees in calls:
        callees, more_ns = folded(callees, kept)
        if name in kept:
            seen.append((name, self_ns + more_ns, *callees))
        else:
            seen += callees
            unseen_ns += self_ns + more_ns
    return seen, unseen_ns


def recording(calls, path):
    dump = Dump()
    for call in calls:
        dump.call(*call)
    return dump.save(path)


def sums(kprof, *arguments):
    return {label: [row[key] for key in SUMS]
            for label, row in kprof.functions(*arguments).items()}


@pytest.mark.parametrize("under, kept", [("a", ""), ("", "bcd"), ("a", "ef")])
@pytest.mark.parametrize("seed", range(2))
def test_a_slice_is_the_narrower_recording(kprof, tmp_path, seed, under, kept):
    draw = random.Random(seed)
    calls = [random_call(draw) for _ in range(30)]
    whole = recording(calls, tmp_path / "whole")
    options = ["--under", under] if under else []
    if under:
        calls = list(outermost(calls, under))
    if kept:
        calls, _ = folded(calls, kept + under)
        options += ["-f", ",".join(kept)]
    narrow = recording(calls, tmp_path / "narrow")

    assert sums(kprof, *options, whole) == sums(kprof, narrow) != {}
    for line in ("export -F folded", "export -F folded -v calls",
                 f"report --csv --callers {(kept or under)[0]}"):
        assert sorted(kprof.text(*line.split(), *options, whole).split("\n")) \
            == sorted(kprof.text(*line.split(), narrow).split("\n"))


def test_a_real_profile_keeps_its_time(kprof):
    real = SAMPLES / "overlay.dump"
    total_ns = kprof.functions(real)["path_openat"]["total_ns"]
    rows = kprof.functions("--under", "path_openat", "-f", ":mod:overlay",
                           real)
    assert set(rows) == {"path_openat", "ovl_open", "ovl_permission"}
    assert rows["ovl_permission"]["calls"] == 54 + 42
    named = Dump()
    named.add("rule", list="filter", text="outer")
    named.call("outer", 1, ("inner", 1))
    assert "Never called" not in kprof.text(
        "report", "--under", "inner", named.save(kprof.directory / "named"))
    assert sum(row["self_ns"] for row in rows.values()) == \
        pytest.approx(total_ns, abs=100)


def test_a_part_of_a_function_has_no_percentiles(kprof, rich):
    whole = kprof.functions(rich)
    rows = kprof.functions("--under", "write", rich)
    assert rows["write"]["p99_ns"] == whole["write"]["p99_ns"] > 0
    assert (rows["copy"]["calls"], rows["copy"]["p99_ns"],
            rows["copy"]["max_ns"]) == (200, None, None)
    text = kprof.text("report", "--under", "write", "--hist", "copy", rich)
    assert "outside the slice" in text and "Slice: under write\n" in text
    text = kprof.text("export", "-F", "prometheus", "--under", "write", rich)
    assert not [line for line in text.splitlines()
                if '"copy"' in line and ("bucket" in line or "max" in line)]
    assert kprof.functions("-f", "!tiny", rich)["copy"]["max_self_ns"] is None


def test_interrupts_keep_their_root(kprof, rich):
    nodes = kprof.json("report", "--tree", "--under", "tick", rich)["nodes"]
    assert [(node["name"], node["total_ns"]) for node in nodes] == \
        [("[hardirq]", 1800), ("tick", 1800)]


def test_resources_move_to_the_caller_that_stays(kprof, rich):
    def held(*options):
        return kprof.text("export", "-F", "folded", "-v", "slab", *options,
                          rich)

    assert held("-f", "write") == "write;grab+0x10 [ext4] 512000\n"
    assert held("-f", "read") == "[outside];grab+0x10 [ext4] 512000\n"
    assert held("--under", "copy") == "copy;grab+0x10 [ext4] 512000\n"
    assert held("--under", "read") == ""


def test_per_divides_sums_and_nothing_else(kprof, rich):
    whole = kprof.functions(rich)
    report = kprof.json("report", "--per", "write", rich)
    assert report["slice"]["per_calls"] == 100
    for row in report["functions"]:
        for key, value in whole[row["label"]].items():
            if key in (*SUMS, "sleep_ns", "wall_ns", "total_high_ns"):
                assert row[key] == pytest.approx(value / 100)
            elif key in ("per_call_ns", "p99_ns", "max_ns", "instance"):
                assert row[key] == value
    text = kprof.text("report", "--tree", "--per", "write", rich)
    assert " 0.01 " in text and "divided by its 100 calls" in text
    lines = kprof.text("export", "-F", "folded", "--per", "write", rich)
    assert "write;copy 4000\n" in lines
    assert sum(int(line.split()[-1]) for line in lines.splitlines()) == \
        round(sum(row["self_ns"] for row in whole.values()) / 100)
    assert "read;copy 0.100" in kprof.text(
        "export", "-F", "folded", "-v", "calls", "--per", "write", rich)


@pytest.mark.parametrize("options, calls", [
    ("--under write --per copy", 200), ("--under tiny --per write", 100),
    ("--under write -f tiny --per copy", 200)])
def test_per_counts_the_calls_in_the_slice_if_any(kprof, rich, options, calls):
    assert kprof.json("report", *options.split(), rich)["slice"][
        "per_calls"] == calls


def page_data(kprof, *arguments):
    page = kprof.text("html", *arguments)
    return json.loads(page.split('"application/json">')[1].split(
        "</script>")[0])["profiles"][0]


def test_errors_begin_in_the_innermost_function_that_stays(kprof, tmp_path):
    def fates(*options):
        return {(row["errno"], row["label"], row["reached"], row["count"],
                 row.get("cause")) for row in page_data(
            kprof, *options, values_dump().save(tmp_path / "v"))["errors"]}

    top = "__x64_sys_open"
    assert fates("-f", "*open") == {
        ("EINVAL", "open", top, 3, None), ("EIO", "open", top, 4, None)}
    assert fates("-f", f"{top},check") == {
        ("EINVAL", "check", top, 3, None), ("EIO", top, top, 4, "check"),
        ("EINVAL", "check", "check", 2, None),
        ("ENOENT", "check", "check", 4, None),
        ("ENOENT", "check", "check", 2, None)}
    assert fates("--under", "check") == {
        ("EINVAL", "check", "check", 5, None),
        ("ENOENT", "check", "check", 6, None)}


def test_values_follow_their_function(kprof, tmp_path):
    dump = values_dump()
    dump.call("other", 1, ("open", 50))
    dump.add("split_node", split=1, node=dump.node("other", "open")["id"],
             calls=1, self_ns=50, total_ns=50)
    path = dump.save(tmp_path / "v")

    def values(*options):
        return [(row["calls"], row["self_ns"], row["max_ns"]) for row in
                kprof.json("report", "--split", *options, path)["splits"]]

    assert values("--under", "other") == [(1, 50, None)]
    assert values("-f", "open")[0] == (6, None, 150)
    assert values("--under", "worker") == values("-f", "check") == []
    nodes = kprof.json("report", "--tree", "--value", "O_BIG", "--under",
                       "check", "--per", "check", path)
    assert nodes["slice"]["per_calls"] == 6
    assert [node["total_ns"] for node in nodes["nodes"]] == [100]


def test_traces_lose_their_folded_calls(kprof, tmp_path):
    path = traces_dump().save(tmp_path / "t")

    def calls(*options):
        events = json.loads(kprof.text("export", "-F", "chrome", *options,
                                       path))["traceEvents"]
        return sorted((event["name"], event["ts"], event["dur"])
                      for event in events if event["ph"] == "X")

    kept = calls("-f", "!charge,!reclaim")
    assert kept == [call for call in calls()
                    if call[0] not in ("charge", "reclaim")] != calls()
    assert "must keep the traced function" in \
        kprof.error("export", "-F", "chrome", "--under", "charge", path)
    assert "Left out: 5 traces" in kprof.text("report", "-f", "copy", path)


def test_deferred_work_follows_the_path_that_deferred_it(kprof, tmp_path):
    path = deferred_dump().save(tmp_path / "d")

    def tree(*options):
        return [(node["depth"], node["name"], node["self_ns"]) for node in
                kprof.json("report", "--tree", *options, path)["nodes"]]

    assert tree("--under", "queue") == [
        (1, "queue", 1000), (2, "[work]", 5000), (3, "crypt", 100_000),
        (4, "[timer]", 7000)]
    assert tree("--under", "check") == [(1, "check", 6000)]
    assert tree("--under", "crypt") == \
        [(1, "crypt", 100_000), (2, "[timer]", 7000)]
    assert tree("-f", "send") == [
        (1, "send", 9000), (2, "[work]", 105_000), (3, "[timer]", 7000)]


def test_slow_and_open_calls_stay_with_their_function(kprof, rich):
    data = page_data(kprof, "-f", "copy", rich)
    assert data["slow"] == []
    assert [(call["label"], call["depth"]) for call in data["inflight"]] == \
        [("copy", 1)] * 2
    data = page_data(kprof, "--under", "sync", rich)
    assert (len(data["slow"]), data["inflight"]) == (1, [])


def test_estimates_and_counts(kprof, tmp_path):
    rotated = rotated_dump()
    rotated.function("unseen").update(calls=5, untimed=5)
    text = kprof.text("report", "--under", "rare",
                      rotated.save(tmp_path / "rotated"))
    assert "calls(e)" in text and "calls are exact" not in text
    assert "Left out: 1 function with no timed call" in text
    counted = counted_dump().save(tmp_path / "counted")
    assert "needs call paths" in \
        kprof.error("report", "--under", "often", counted)
    rows = kprof.functions("-f", "often", "--per", "at_times", counted)
    assert [(row["calls"], row["self_ns"]) for row in rows.values()] == \
        [(180, None)]


@pytest.mark.parametrize("line, cause, status", [
    ("report -f copy,wrote", "wrote matches no function", 1),
    ("html --under idle", "has no such call", 1),
    ("report --per idle", "nothing to divide by", 1),
    ("report -f !*", "leaves no function", 1),
    ("report --by task --under write", "no paths by task", 2),
    ("report --hist copy --per write", "a histogram has none", 2),
    ("export -F prometheus --per write", "--per goes with", 2)])
def test_what_cannot_be_sliced_is_refused(kprof, rich, line, cause, status):
    assert cause in kprof.error(*line.split(), rich, status=status)
