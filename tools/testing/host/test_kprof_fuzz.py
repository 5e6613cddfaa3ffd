# SPDX-License-Identifier: GPL-2.0
"""The dump reader, and all that uses its result, under ASan and UBSan."""

import subprocess

import pytest

from deferred_dump import deferred_dump
from harness import build, host
from kprof_dumps import SAMPLES, counted_dump, rotated_dump, status_dump
from names_dump import names_dump
from traces_dump import traces_dump
from values_dump import values_dump
from waits_dump import waits_dump


@pytest.fixture(scope="module")
def fuzzer(kprof_path):
    """Build it from the copy of the checkout that kprof was built in."""
    directory = build.workspace("kprof-sanitized")
    with host.locked(directory), host.locked(build.workspace("tools")):
        host.run(["make", "-s", host.JOBS, "-C", kprof_path.parent, "fuzz",
                  f"O={directory}", "SANITIZE=1", "CFLAGS=-O1 -g"])
    return directory / "kprof-fuzz"


@pytest.mark.parametrize("seed, rounds", [
    (1, 600), pytest.param(2, 60_000, marks=pytest.mark.full)])
def test_damaged_dumps(fuzzer, rich, tmp_path, record_property, seed, rounds):
    culprit = tmp_path / "input"
    result = subprocess.run(
        [fuzzer, str(seed), str(rounds), culprit, rich,
         status_dump().save(tmp_path / "status"),
         rotated_dump().save(tmp_path / "rotated"),
         counted_dump().save(tmp_path / "counted"),
         values_dump().save(tmp_path / "values"),
         deferred_dump().save(tmp_path / "deferred"),
         names_dump().save(tmp_path / "names"),
         traces_dump().save(tmp_path / "traces"),
         waits_dump().save(tmp_path / "waits"),
         *sorted(SAMPLES.glob("*.dump"))],
        capture_output=True, text=True, errors="replace", timeout=3000)
    assert result.returncode == 0, f"see {culprit}\n{result.stderr[-6000:]}"
    accepted, refused = map(int, result.stdout.split()[1::2])
    record_property("figure", f"fuzzing: {accepted} damaged dumps were used "
                    f"and {refused} refused")
    assert accepted > rounds / 10 and refused > rounds / 10
