# SPDX-License-Identifier: GPL-2.0
"""Wherever kprof shows a percentile, it lies within the extremes."""

import re

import pytest

from kprof_dumps import Dump

KEYS = ("p50_ns", "p90_ns", "p99_ns", "p999_ns")


def steady(path, field, calls=100, **system):
    """Save calls of 20 us, whose bucket's middle is 18.2 us.

    Only field says how short the shortest was.
    """
    dump = Dump(**system)
    dump.call("f", 20_000, times=calls)
    del dump.function("f")["min_ns"]
    dump.function("f")[field] = 20_000
    dump.add("slow", function=1, node=1, wall_ns=20_000)
    return dump.save(path)


@pytest.fixture(params=["min_ns", "min_total_ns"])
def field(request):
    return request.param


def percentiles(kprof, *arguments):
    row = kprof.functions(*arguments)["f"]
    return {row[key] for key in KEYS}


def test_every_view(kprof, tmp_path, field):
    dump = steady(tmp_path / "dump", field)
    assert percentiles(kprof, dump) == {20_000}
    assert "p50 20.0 us, p90 20.0 us, p99 20.0 us, p99.9 20.0 us" in \
        kprof.text("report", "--hist", "f", dump)
    assert re.search(r"20.0 us +20.0 us +f$", kprof.text("top", "-b", dump),
                     re.M)
    assert '"p50_ns":20000,"p99_ns":20000' in kprof.text("html", dump)
    slow = kprof.text("slow", "f", dump)
    assert "p50 20.0 us, p99 20.0 us" in slow
    # A cut-off and no percentile: it is the start of the bucket.
    assert "Calls of 16.4 us (from the p99)" in slow
    assert len(kprof.json("slow", "f", dump)["slow_calls"]) == 1


def test_a_difference(kprof, tmp_path, field):
    before = steady(tmp_path / "before", field)
    after = steady(tmp_path / "after", field, 150, time_ns=4 * 10**9)
    assert percentiles(kprof, "--since", before, after) == {20_000}


def test_a_merge(kprof, tmp_path, field):
    kprof.run("merge", "-o", "sum", steady(tmp_path / "a", field),
              steady(tmp_path / "b", field, load=5))
    assert percentiles(kprof, "sum") == {20_000}


def test_a_merge_with_an_old_dump_claims_no_minimum_it_lacks(kprof, tmp_path):
    old = Dump(load=5)
    old.call("f", 1000, times=300)
    del old.function("f")["min_ns"]
    kprof.run("merge", "-o", "sum", steady(tmp_path / "new", "min_ns"),
              old.save(tmp_path / "old"))
    assert kprof.functions("sum")["f"]["p50_ns"] <= 1000
