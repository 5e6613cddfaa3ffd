# SPDX-License-Identifier: GPL-2.0
"""People keep their dumps, so every release must read this one.

samples/version-1.dump is a copy of /proc/net/prof_dump from Linux 6.12 in
QEMU, after the fixture modules and tcp_loop ran. Never replace it: a new
version of the format gets a sample beside it. samples/overlay.dump is such a
copy too, with a checksum, and with the recursion of overlayfs on tmpfs.
"""

from kprof_dumps import SAMPLES

SAMPLE = SAMPLES / "version-1.dump"


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def records(text):
    return {line.split()[0] for line in text.splitlines()}


def test_every_type_of_record_survives_a_rewrite(kprof):
    assert records(SAMPLE.read_text()) | {"check"} == \
        records(kprof.text("merge", SAMPLE))
    assert records(SAMPLE.read_text()) == set(
        """prof_dump system setting rule metric cpu function bucket skipped
        node counter site task inflight slow end""".split())


def test_functions(kprof):
    rows = kprof.functions(SAMPLE)
    # It has no losses, but one of its rules names a function that is skipped.
    assert "Not hooked: __traceiter_sched_switch" in \
        kprof.run("report", "--strict", SAMPLE, status=1).stderr
    assert kprof.json("report", SAMPLE)["lost"] == {}
    assert pick(map(rows.get, ["pmf_leaf", "pmf_top", "pmf_twin#2"]),
                "module", "calls", "self_ns", "total_ns") == [
        ("pm_fixture", 606, 606_608, 606_608),
        ("pm_fixture", 101, 404_723, 1_417_890), ("pm_fixture", 3, 6003, 6003)]
    assert rows["pmf_nap"]["sleep_ns"] == 10_000_663
    assert rows["pmf_interrupted"]["hardirq_ns"] == 601_293
    assert 896 <= rows["pmf_leaf"]["p99_ns"] <= 1002
    assert pick(kprof.json("report", "--skipped", SAMPLE)["skipped"],
                "name") == [("__traceiter_sched_switch",)]


def test_tree_and_tasks(kprof):
    nodes = kprof.json("report", "--tree", SAMPLE)["nodes"]
    assert pick(nodes[1:6], "depth", "name", "calls") == [
        (1, "pmf_top", 101), (2, "pmf_middle", 202), (3, "pmf_leaf", 606),
        (1, "[hardirq]", 0), (2, "pmf_handler", 2)]
    assert pick(kprof.json("report", "--by", "task", SAMPLE)["tasks"],
                "name", "calls") == [("sh", 917), ('a b;"c', 9), ("holder", 0)]


def test_metrics(kprof):
    rows = kprof.json("metrics", "--per-cpu", "-m", "net_rx_packets", SAMPLE)
    assert pick(rows["changes"], "cpu", "value") == [(None, 29), (0, 29)]
    assert rows["metrics"]["slab_live_bytes"] == 512_000


def test_leaks_and_calls(kprof):
    assert pick(kprof.json("leaks", SAMPLE)["leaks"], "path", "at", "live") \
        == [(["pmm_leak"], "pmm_leak+0x30", 512_000)]
    assert pick(kprof.json("inflight", SAMPLE)["inflight"], "task", "name") \
        == [("holder", "pmf_hold"), ("holder", "pmf_held")]
    assert pick(kprof.json("slow", "pmf_nap", SAMPLE)["slow_calls"],
                "wall_ns") == [(5_005_800,), (5_005_792,)]
