# SPDX-License-Identifier: GPL-2.0
"""Who may read and set what, and what a reader can cost or learn."""

import re
import shlex

import pytest

from profiler import DUMP, METRICS, PREVIEW, SYSFS, load, numbers

PROC = (METRICS, DUMP, PREVIEW)
READABLE = [f"{SYSFS}/{name}" for name in (
    "filter", "under", "preview", "enable", "pids", "cgroup", "slow_ns",
    "track", "backend", "error", "timing", "errors", "split", "when", "trace",
    "pair", "follow")]
PARAMETERS = "/sys/module/prof_metrics/parameters"


def can_open(guest, user, redirection):
    """Return all the files that "UID GID" can open with < or >>."""
    script = f"""
        for file in {" ".join(PROC)} {SYSFS}/* {PARAMETERS}/*; do
            if (: {redirection}$file) 2>/dev/null; then echo $file; fi
        done"""
    files = guest.run(f"as_user {user} sh -c {shlex.quote(script)}").stdout
    # The limits are no secret.
    return {file for file in files.split() if redirection != "<" or
            not re.fullmatch(f"{PARAMETERS}/(gid|max_.*)", file)}


@pytest.mark.one_kernel
def test_others__can_neither_read_nor_set(guest):
    load(guest, filter="pmf_top")
    assert can_open(guest, "0 0", "<") >= {*PROC, *READABLE}
    assert not can_open(guest, "1000 1000", "<")
    assert not can_open(guest, "1000 1000", ">>")
    assert guest.run(f"stat -c %a {METRICS} {DUMP}").stdout == "440\n440\n"


def test_gid__lets_that_group_read(guest):
    profiler = load(guest, filter="pmf_top", gid=1234)
    profiler.fixture("tree 7")
    assert can_open(guest, "1000 1234", "<") == {*PROC, *READABLE}
    assert not can_open(guest, "1000 1234", ">>")
    assert not can_open(guest, "1000 1000", "<")
    text = guest.run(f"as_user 1000 1234 cat {METRICS}").stdout
    assert re.search(r"^ *7 .* pmf_top ", text, re.M)


def test_network_namespaces__only_the_first_has_the_files(guest):
    load(guest, fixture=False)
    assert "prof_dump" in guest.run("ls /proc/net/").stdout
    others = guest.run("unshare -n ls /proc/net/").stdout.split()
    assert "dev" in others
    assert not [name for name in others if name.startswith("prof_")]


def test_snapshots__held_open_take_bounded_memory(guest):
    profiler = load(guest, filter="pmf_*", max_snapshot_mb=8)
    profiler.fixture("paths 1 2000")
    for path in (DUMP, METRICS):
        held = numbers(guest.run(f"hold_open {path} 5000").stdout)
        assert 1 < held["opened"] < 5000 and held["errno"], path
        assert held["bytes"] < 16 << 20, path
    assert len(profiler.dump().path_calls()) == 2000


def test_snapshots__one_that_does_not_fit_fails_to_open(guest):
    profiler = load(guest, filter="pmf_*", max_snapshot_mb=1)
    guest.run("for _ in $(seq 10); do "
              "echo paths 1 30000 >/dev/kp_fixture; sleep 1; done")
    assert numbers(guest.run(f"hold_open {DUMP} 1").stdout)["opened"] == 0
    profiler.set(reset=1)
    assert not profiler.dump().calls()


def test_outputs__hold_no_kernel_address(guest):
    profiler = load(guest, filter="pmf_*,tcp_s*,:mod:kp_twin", slow_ns=1000,
                    track="slab")
    guest.insmod("kp_twin")
    guest.run("tcp_loop 10")
    guest.rmmod("kp_twin")
    profiler.fixture("tree 10", "sleepers 3")
    profiler.preview("tcp_* __traceiter_sched_*")
    profiler.refusal("filter", "nonsense")
    assert profiler.dump()["site"]

    texts = [guest.read(path) for path in (*PROC, *READABLE)] + [guest.log()]
    for text in texts:
        text = re.sub(r"\bload=\d+", "", text)
        assert not re.search(r"ffff[0-9a-f]{12}", text, re.I)
        assert not [number for number in re.findall(r"\d{19,}", text)
                    if 2**63 <= int(number) < 2**64 - 1]
