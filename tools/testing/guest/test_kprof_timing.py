# SPDX-License-Identifier: GPL-2.0
"""kprof --timing against the module."""

import pytest

from live_kprof import calling, kprof, kprof_json, recordings, saved
from profiler import load

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12", "7.3"), pytest.mark.one_kernel,
              pytest.mark.costly]


def functions(guest):
    return {row["name"]: row for row in
            kprof_json(guest, "report", "kprof.dump")["functions"]}


def test_timing__every_mode_counts_alike(guest):
    profiler = load(guest)
    leaves = {}
    for mode in ("all", "rotate", "off"):
        kprof(guest, f"record --timing {mode} -f 'pmf_*' "
              f"{calling('tree 2000')}")
        assert saved(guest).calls() == \
            {"pmf_top": 2000, "pmf_middle": 4000, "pmf_leaf": 12000}
        assert profiler.get("timing") == "all"
        leaves[mode] = functions(guest)["pmf_leaf"]

    exact, rotated, counted = leaves.values()
    assert (exact["timed_calls"], exact["estimated"]) == (12000, False)
    assert rotated["estimated"] and 0 < rotated["timed_calls"] < 12000
    assert rotated["total_low_ns"] <= exact["total_ns"] <= \
        rotated["total_high_ns"]
    assert (counted["timed_calls"], counted["total_ns"]) == (0, None)


@pytest.mark.full
def test_timing__and_memory_tracking_take_turns(guest):
    profiler = load(guest)
    for found, options in [({"timing": "off"}, "--track slab"),
                           ({"timing": "all", "enable": 0, "track": "slab"},
                            "--timing rotate"),
                           ({"enable": 1}, "--timing rotate")]:
        profiler.set(**found)
        before = recordings(guest)[0]
        result = kprof(guest, f"record {options} -f pmf_empty "
                       f"{calling('empty 5')}")
        assert saved(guest).calls() == {"pmf_empty": 5}
        assert ("of its own" in result.stderr) == (found == {"enable": 1})
        after = recordings(guest)[0]
        assert after["timing"] == before["timing"] == \
            found.get("timing", "all")
        assert after["track"] == before["track"]
