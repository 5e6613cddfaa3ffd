# SPDX-License-Identifier: GPL-2.0
"""kprof status, on copies of /proc/net/prof_status."""

import csv
import io
import json
import re

import pytest

from kprof_dumps import NASTY, status_dump


@pytest.fixture
def status(tmp_path):
    return status_dump().save(tmp_path / "status")


def test_status__gives_each_recording_its_own_settings(kprof, status):
    default, other = \
        json.loads(kprof.text("status", "--json", status))["recordings"]
    assert default == {
        "id": 0, "default": True, "pid": None, "task": "", "running": True,
        "functions": 2, "calls": 900, "lost": 3, "overhead_ns": 25_000_000,
        "elapsed_ns": 2 * 10**9, "cost_percent": 1.25, "rules": 2,
        "filter": "vfs_read", "under": "ksys_read", "pids": "", "cgroup": "",
        "track": "net", "slow_ns": 0, "timing": "all"}
    assert other.items() >= {
        "id": 3, "default": False, "pid": 41, "running": False, "rules": 25,
        "filter": " ".join(f"f{number}" for number in range(20)), "under": "",
        "track": "", "slow_ns": 5_000_000, "cost_percent": None,
        "timing": "rotate"}.items()
    assert other["task"] == other["cgroup"] == \
        NASTY.decode(errors="backslashreplace")


def test_status__as_csv_has_the_columns_of_json(kprof, status):
    rows = list(csv.DictReader(io.StringIO(
        kprof.text("status", "--csv", status))))
    listed = json.loads(kprof.text("status", "--json", status))["recordings"]
    assert [list(row) for row in rows] == [list(row) for row in listed]
    assert [(row["id"], row["pid"], row["cost_percent"]) for row in rows] == \
        [("0", "", "1.25"), ("3", "41", "")]
    assert rows[1]["task"].startswith("'=a b")


def test_status__for_people_is_a_line_each(kprof, status):
    _, default, other = kprof.text("status", status).splitlines()
    assert re.fullmatch(r"default +yes +2 +900 +3 +2.00 s +1.2% +filter "
                        r"vfs_read; under ksys_read; track net", default)
    assert re.fullmatch(r"3 +41 +=a b.* no .* - +filter f0 f1 f2 f3; 21 more "
                        r"rules; cgroup =a b.*; timing rotate; slow 5.00 ms",
                        other)
    assert "\x1b" not in other


def test_status__refuses_another_dump(kprof, rich):
    assert "lists no recordings" in kprof.error("status", rich)
