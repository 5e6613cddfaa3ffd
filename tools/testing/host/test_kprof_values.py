# SPDX-License-Identifier: GPL-2.0
"""Errors and splits in saved dumps, and the syntax of expressions."""

import pytest

import consumers
from kprof_dumps import NASTY
from values_dump import values_dump


@pytest.fixture
def sample(tmp_path):
    return values_dump().save(tmp_path / "values.dump")


def fates(kprof, *arguments):
    return [(row["outcome"], row["errno"], row["count"], row["origin"],
             row["reached"])
            for row in kprof.json("errors", *arguments)["errors"]]


def calls(kprof, *arguments):
    return {row["value"]: row["calls"] for row in
            kprof.json("report", "--split", *arguments)["splits"]}


def tree(kprof, value, *arguments):
    return [(row["name"], row["calls"], row["total_ns"]) for row in kprof.json(
        "report", "--tree", "--value", value, *arguments)["nodes"]]


FATES = [("syscall", "EIO", 4, "open", "__x64_sys_open"),
         ("syscall", "EINVAL", 3, "check", "__x64_sys_open"),
         ("returned", "EPROBE_DEFER", 1, "deep", "worker"),
         ("converted", "ENOENT", 4, "check", "check"),
         # A tie goes by the errno's number.
         ("handled", "ENOENT", 2, "check", "check"),
         ("handled", "EINVAL", 2, "check", "check")]


def test_errors__come_by_how_far_they_reached(kprof, sample):
    assert fates(kprof, sample) == FATES
    assert fates(kprof, "-e", "enoent,517", sample) == \
        [FATES[2], FATES[3], FATES[4]]
    turned, passed, inferred, converted, *_ = \
        kprof.json("errors", sample)["errors"]
    assert passed["path"] == ["__x64_sys_open", "open", "check"]
    assert (turned["cause_errno"], turned["cause_path"]) == \
        ("ENOENT", passed["path"])
    assert converted["became"] == "EIO"
    assert [(row["guessed"], row["inferred"]) for row in (passed, inferred)] \
        == [(False, False), (True, True)]

    text = kprof.text("errors", sample)
    assert text.index("Failed system calls") < \
        text.index("turned from ENOENT") < text.index("deep ? ^") < \
        text.index("Handled") < text.index("? guessed")
    assert "Without -e there are 6 rows" in \
        kprof.text("errors", "-e", "EPERM", sample)


def test_errors_and_splits__are_not_made_up(kprof, rich):
    assert "does not count errors" in kprof.error("errors", rich)
    assert "has no split" in kprof.error("report", "--split", rich)


def test_split__has_a_row_a_tree_and_a_histogram_for_each_value(kprof, sample):
    report = kprof.json("report", "--split", sample)
    assert set(report["splits"][0]) > set(kprof.functions(sample)["open"])
    assert list(calls(kprof, sample).values()) == [6, 2, 1]
    assert tree(kprof, "O_BIG", sample) == \
        [("__x64_sys_open", 0, 900), ("open", 6, 900), ("check", 6, 600)]
    assert [(row["lo"], row["count"]) for row in kprof.json(
        "report", "--hist", "open", "--value", "open=512",
        sample)["buckets"]] \
        == [(128, 6)]
    text = kprof.text("report", "--split", sample)
    assert "1 of the 10 calls of open are in no row" in text
    assert "too many values" in text and "\x1b" not in text
    assert "split open:flags" in text
    assert "Near values: O_BIG" in \
        kprof.error("report", "--tree", "--value", "O_BAG", sample)


def test_merge_and_since__keep_the_records(kprof, sample):
    kprof.run("merge", "-o", "twice", sample, sample)
    assert fates(kprof, "twice") == \
        [(*row[:2], 2 * row[2], *row[3:]) for row in FATES]
    assert calls(kprof, "twice") == \
        {value: 2 * count for value, count in calls(kprof, sample).items()}
    assert tree(kprof, "O_BIG", "twice")[-1] == ("check", 12, 1200)

    later = values_dump(times=3).save(kprof.directory / "later")
    assert calls(kprof, "--since", sample, later) == calls(kprof, "twice")
    assert tree(kprof, "O_BIG", "--since", sample, later) == \
        tree(kprof, "O_BIG", "twice")
    assert fates(kprof, "--since", sample, later) == fates(kprof, "twice")


def test_prometheus__counts_errors_by_function(kprof, sample):
    text = kprof.text("export", "--format", "prometheus", sample)
    assert consumers.promtool(text)[0] == 0
    scrape = consumers.Exposition(text)
    labels = {"module": "[kernel]", "function": "open"}
    assert [int(scrape.value(f"prof_function_errors_{name}", errno=errno,
                             **labels))
            for errno in ("EINVAL", "EIO")
            for name in ("total", "began_total")] == [3, 0, 4, 4]


@pytest.mark.parametrize("record, fields, cause", [
    ("error", {"id": 99, "errno": 22}, "needs a function's node"),
    ("error", {"id": 99, "node": 1, "errno": 4096}, "from 1 to 4095"),
    ("error", {"id": 99, "node": 3, "errno": 22, "from": 1}, "deeper path"),
    ("split_node", {"node": 1}, "what it belongs to"),
    ("split_bucket", {"split": 1, "lo": 1, "hi": 2}, "must rise")])
def test_a_bad_record_is_refused(kprof, record, fields, cause):
    dump = values_dump()
    dump.add(record, **fields)
    assert cause in kprof.error("errors", dump.save(kprof.directory / "bad"))


@pytest.mark.parametrize("arguments, cause", [
    (["--split", "vfs_read"], '":" and an expression at the end'),
    (["--split", "vfs_*:count"], "exact name"),
    (["--split", "f:a->"], "a field's name"),
    (["--split", "f:log2(a"], '")"'),
    (["--split", "f:a > 1"], 'or the end at "> 1"'),
    (["--split", "f:a" + "->b" * 90], "at most 255 bytes"),
    (["--split", "f:a", "--split", "f:b"], "only one way"),
    ([f"--when=f:a>{n}" for n in range(9)], "at most 8 times"),
    (["--when", "f:a = 1"], "one of == !="),
    (["--when", "f:a =="], "a value"),
    (["--when", "f:a == 'b"], "a closing quote"),
    (["--when", "f:ret < 0"], "not known when a call begins"),
    (["--errors", "--timing", "rotate"], "Use --timing all")])
def test_a_bad_expression_is_refused_at_once(kprof, arguments, cause):
    assert cause in kprof.error("record", *arguments, status=2)


def test_a_bad_errno_is_refused_at_once(kprof):
    assert "Near names: EINVAL" in \
        kprof.error("errors", "-e", "EINVL", "--", "true", status=2)


def test_text_stays_text_in_csv(kprof, sample):
    (value,) = [row["value"] for row in kprof.csv("report", "--split", sample)
                if row["kind"] == "text"]
    assert value.startswith("'" + NASTY[:7].decode())
