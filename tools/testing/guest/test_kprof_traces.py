# SPDX-License-Identifier: GPL-2.0
"""kprof explains slow and failed calls, and exports them as a timeline."""

import json
import re

import pytest

import consumers
from live_kprof import calling, kprof, kprof_json, saved, settings
from profiler import load, syscall

pytestmark = [pytest.mark.host, pytest.mark.one_kernel]

DETOURS = calling("requests 2000 100 2000000")


def test_slow__finds_the_detour(guest, record_property):
    profiler = load(guest)
    before = settings(profiler)
    hooks = "-f 'pmf_*'" if profiler.backend == "kretprobe" else ""
    report = kprof_json(guest, "slow", f"pmf_request {hooks} {DETOURS}")
    assert settings(profiler) == before and not report["lost"]
    assert len(report["slow_calls"]) == 20
    path = ["pmf_request", "pmf_prepare", "pmf_detour"]
    assert all(call["callees"][0]["path"] == path
               for call in report["slow_calls"])
    first, *others = report["causes"]
    assert (first["path"], first["kind"]) == (path, "cpu")
    assert first["extra_ns"] == pytest.approx(2e6, rel=0.02)
    assert all(other["kind"] != "cpu" for other in others)
    record_property("figure", f"a detour of 2 ms: {first['extra_ns']:.0f} ns")


# Unlike a loop device's, a RAM disk's pages are not charged to the writer.
_LIMITED = """
    modprobe brd rd_nr=1 rd_size=100000; modprobe ext4
    mkdir mnt /sys/fs/cgroup/small
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    echo 8M >/sys/fs/cgroup/small/memory.max"""


@pytest.mark.full
@pytest.mark.backends("auto")
def test_slow__blames_the_memory_limit_for_ext4(guest, record_property):
    guest.reusable = False
    guest.run(_LIMITED)
    guest.run("mke2fs -q -t ext4 -b 4096 /dev/ram0; "
              "mount -t ext4 /dev/ram0 mnt", host=True)
    load(guest, fixture=False)
    text = kprof(guest, "slow vfs_write -n 4 -- sh -c '"
                 "echo $$ >/sys/fs/cgroup/small/cgroup.procs; "
                 "exec dd if=/dev/zero of=mnt/out bs=4k count=16000'",
                 timeout=900).stdout
    print(text)
    row, path = text.split("Causes of")[1].splitlines()[3:5]
    assert re.search(r"try_to_free_mem_cgroup_pages|balance_dirty_pages", path)
    record_property("figure", f"ext4's first cause: {' '.join(row.split())}")


def test_trace__prints_the_calls_with_times_and_results(guest):
    load(guest)
    report = kprof_json(guest, "trace", "pmf_request -f 'pmf_*' -t 1ms "
                        + calling("requests 200 70 1500000"))
    # Modules that are built for some kernels get no BTF, and so no results.
    has_btf = not guest.run("test -e /sys/kernel/btf/kp_fixture",
                            check=False).status
    assert [trace["ret"] for trace in report["traces"]] == \
        ([70, 140] if has_btf else [None] * 2)
    calls = report["traces"][0]["calls"]
    assert [(call["depth"], call["name"][4:]) for call in calls] == [
        (0, "request"), (1, "prepare"), (2, "leaf"), (2, "detour"),
        (1, "middle"), *[(2, "leaf")] * 3]
    assert calls[3]["total_ns"] == pytest.approx(1.5e6, rel=0.02)
    assert not report["lost"]


@pytest.mark.full
@pytest.mark.backends("auto")
def test_errors__shows_the_trace_of_a_failed_system_call(guest):
    unlink = syscall(guest, "unlink")
    profiler = load(guest, fixture=False)
    before = settings(profiler)
    text = kprof(guest, "errors --trace -e ENOENT -n 1 -- unlink /tmp/none",
                 timeout=600).stdout
    print(text)
    assert f"| {unlink}() {{" in text
    assert f"| }} = -2 ENOENT  /* {unlink} */" in text
    assert settings(profiler) == before


@pytest.mark.full
def test_slow__does_without_callees_where_it_must(guest):
    profiler = load(guest, timing="rotate")
    before = settings(profiler)
    result = kprof(guest, f"slow pmf_request --timing rotate {DETOURS}")
    assert "Callees and causes need --timing all" in result.stdout
    profiler.set(backend="kretprobe")
    result = kprof(guest, f"slow pmf_request {DETOURS}")
    assert "hooks pmf_request without its callees" in result.stderr
    assert "in 20 slow calls" in result.stdout
    assert settings(profiler) == before and profiler.get("timing") == "rotate"


@pytest.mark.full
@pytest.mark.backends("auto")
def test_export__gives_a_real_reader_the_reports_totals(guest, tmp_path):
    load(guest, fixture=False)
    kprof(guest, "record -q --under vfs_write --trace vfs_write -- sh -c '"
          "dd if=/dev/zero bs=100k count=8 status=none | "
          "dd of=out bs=32k status=none'", timeout=600)
    dump = saved(guest)
    assert not (dump.metrics["traces_dropped"] or dump["summed"])
    timeline = kprof(guest, "export -F chrome kprof.dump").stdout
    with consumers.chromium(tmp_path) as browser:
        tasks, found = consumers.devtools_timeline(browser, timeline)
    assert tasks == ["dd", "dd"]
    report = kprof_json(guest, "report", "kprof.dump")
    rows = [row for row in report["functions"] if row["calls"]]
    assert len(rows) > 50 and len(json.loads(timeline)["traceEvents"]) > 5000
    assert {row["label"]: row["calls"] for row in rows} == \
        {name: calls for name, (calls, _) in found.items() if name[0] != "["}
    for row in rows:
        wall_ns = sum(row[f"{key}_ns"]
                      for key in ("total", "sleep", "wait", "irq"))
        # Each event is rounded to 1 ns, and cut if it outlasts its caller.
        assert found[row["label"]][1] == \
            pytest.approx(wall_ns, abs=50 + 2 * row["calls"]), row
