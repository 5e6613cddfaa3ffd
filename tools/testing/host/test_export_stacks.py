# SPDX-License-Identifier: GPL-2.0
"""Folded stacks, pprof and callgrind, each read by the tool it is for."""

import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

import consumers
from export_sample import (HOSTILE, Sample, as_text, hostile, reported, run,
                           typical)

FORMATS = ["folded", "pprof", "callgrind", "prometheus"]
HOSTILE_SELF_NS = {as_text(name): number * 10**6
                   for number, name in enumerate(HOSTILE, 1)}


@pytest.fixture
def dump(tmp_path):
    return typical().save(tmp_path / "dump")


@pytest.fixture
def export(kprof_path, tmp_path):
    def export(format, sample, *options):
        if isinstance(sample, Sample):
            sample = sample.save(tmp_path / "sample")
        run(kprof_path, "export", "--format", format, *options, sample,
            "-o", tmp_path / "out")
        return tmp_path / "out"
    return export


def drawn(folded):
    """Return the name and width of each box of flamegraph.pl's picture."""
    svg = ElementTree.fromstring(consumers.flamegraph(folded.read_text()))
    titles = (re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text)
              for title in svg.iterfind(".//{*}title"))
    return [(title[1], int(title[2].replace(",", ""))) for title in titles]


@pytest.mark.parametrize("value", ["self_ns", "calls"])
def test_folded__total_is_the_reports(kprof_path, export, dump, value):
    boxes = drawn(export("folded", dump, "--value", value))
    assert ("all", sum(reported(kprof_path, dump, value))) in boxes


def test_folded__has_each_path_once(export, dump):
    assert export("folded", dump).read_text().splitlines() == [
        "vfs_write 10000",
        "vfs_write;ext4_write [ext4] 20000",
        "vfs_write;ext4_write [ext4];copy 30000",
        "vfs_write;show 1100",
        "vfs_write;show#2 1200",
        "vfs_write;show [ext4] 1300",
        "walk 4000",
        "walk;walk 8000",
        "walk;walk;copy 16000",
        "copy 500",
        "[softirq];net_rx 900",
        "still_open;poll 7000"]


@pytest.mark.parametrize("value, lines", [
    ("sleep_ns", {"vfs_write;ext4_write [ext4] 500000"}),
    ("wait_ns", {"vfs_write;ext4_write [ext4] 7000"}),
    ("retries", {"vfs_write 33"}),
    ("slab_live_bytes", {"vfs_write;ext4_write [ext4];leak+0x10 [ext4] 512000",
                         "[outside];early+0x4 64"})])
def test_folded__other_values_lie_where_they_arose(export, dump, value, lines):
    text = export("folded", dump, "--value", value).read_text()
    assert set(text.splitlines()) == lines


def test_folded__names_stay_text(export):
    boxes = dict(drawn(export("folded", hostile())))
    assert boxes.pop("all") == sum(HOSTILE_SELF_NS.values())
    # flamegraph.pl itself turns angle brackets into round ones.
    changes = str.maketrans({";": r"\x3b", "<": "(", ">": ")"})
    assert boxes == {
        name.translate(changes).replace(" 1", r"\x201"): self_ns
        for name, self_ns in HOSTILE_SELF_NS.items()}


@pytest.mark.parametrize("value, unit", [("self_ns", "ns"), ("calls", "")])
def test_pprof__functions_are_the_reports(kprof_path, export, dump, value,
                                          unit):
    rows = consumers.pprof(export("pprof", dump, "--value", value),
                           f"-unit={unit}")
    assert sorted(flat for flat, _ in rows.values() if flat) == \
        reported(kprof_path, dump, value)
    assert {"show", "show#2", "show [ext4]"} <= set(rows)


def test_pprof__carries_every_value(export, dump):
    path = export("pprof", dump)
    assert consumers.pprof(path, "-unit=ns")["walk"] == (12000, 28000)
    rows = consumers.pprof(path, "-sample_index=slab_live_bytes", "-unit=B")
    assert rows["leak+0x10 [ext4]"] == (512000, 512000)
    assert rows["vfs_write"] == (0, 512000)


def test_pprof__names_stay_text(export):
    rows = consumers.pprof(export("pprof", hostile()), "-unit=ns")
    assert {name: flat for name, (flat, _) in rows.items()} == HOSTILE_SELF_NS


def test_pprof__a_profile_of_many_chunks(export):
    sample = Sample()
    for number in range(1, 5001):
        sample.call(0, f"f{number}", calls=1, self_ns=number)
    rows = consumers.pprof(export("pprof", sample), "-unit=ns")
    assert rows == {f"f{n}": (n, n) for n in range(1, 5001)}


@pytest.mark.parametrize("value", ["self_ns", "calls"])
def test_callgrind__functions_are_the_reports(kprof_path, export, dump, value):
    rows = consumers.callgrind(export("callgrind", dump), value)
    expected = reported(kprof_path, dump, value)
    assert rows.pop("PROGRAM TOTALS") == sum(expected)
    assert sorted(rows.values()) == expected
    assert {"show", "show#2", "show [ext4]"} <= set(rows)


def test_callgrind__inclusive_cost_is_total_time(export, dump):
    rows = consumers.callgrind(export("callgrind", dump), "self_ns",
                               "--inclusive=yes")
    assert rows["walk"] == 28000        # recursive
    assert rows["copy"] == 46500        # both a root and a callee
    assert rows["vfs_write"] == 63600
    assert rows["[all]"] == rows["PROGRAM TOTALS"] == 100000


def test_callgrind__names_stay_text(export):
    rows = consumers.callgrind(export("callgrind", hostile()), "self_ns")
    del rows["PROGRAM TOTALS"]
    assert rows == HOSTILE_SELF_NS


@pytest.mark.parametrize("format", FORMATS)
def test_export__reads_stdin_and_writes_stdout(kprof_path, export, dump,
                                               format):
    done = subprocess.run([kprof_path, "export", "--format", format, "-"],
                          input=dump.read_bytes(), capture_output=True)
    assert done.stdout == export(format, dump).read_bytes()


def test_export__an_empty_profile_is_readable(export):
    assert export("folded", Sample()).read_text() == ""
    assert consumers.pprof(export("pprof", Sample())) == {}
    assert consumers.promtool(export("prometheus", Sample()).read_text()) == \
        (0, "")


@pytest.mark.parametrize("format", FORMATS)
def test_export__admits_losses(kprof_path, tmp_path, format):
    sample = typical()
    sample.metric("lost_paths", 1234, group="profiler")
    out = tmp_path / "out"
    command = [kprof_path, "export", "--format", format, "-o", out,
               sample.save(tmp_path / "dump")]
    done = subprocess.run([*command, "--strict"], capture_output=True)
    assert done.returncode == 1 and not out.exists()
    done = subprocess.run(command, capture_output=True, check=True)
    assert b"lost_paths" in done.stderr


@pytest.mark.parametrize("options, status, words", [
    ("", 2, "give --format"),
    ("--format svg", 2, "folded, pprof"),
    ("--format folded --max-series 500", 2, "need --format prometheus"),
    ("--format prometheus --max-series 5", 2, "100"),
    ("--format folded --value nope", 1, "slab_live_bytes"),
    ("--format pprof -o /dev/full", 1, "No space")])
def test_export__names_a_mistake(kprof_path, dump, options, status, words):
    done = subprocess.run([kprof_path, "export", *options.split(), dump],
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_pprof__is_kept_off_a_terminal(kprof_path, dump):
    ends = os.openpty()
    done = subprocess.run([kprof_path, "export", "--format", "pprof", dump],
                          stdout=ends[1], stderr=subprocess.PIPE, timeout=30)
    for end in ends:
        os.close(end)
    assert done.returncode == 2 and b"-o FILE" in done.stderr
