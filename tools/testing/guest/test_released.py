# SPDX-License-Identifier: GPL-2.0
"""The released kprof and example client work with this module."""

import json
import re

import pytest

import consumers
import released
from clients import by_path
from live_kprof import (calling, kprof, recordings, saved, settings,
                        start_kprof, until_recording)
from profiler import fixture_command, load

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12"), pytest.mark.costly]

TREE = {"pmf_top": 10, "pmf_middle": 20, "pmf_leaf": 60}


@pytest.fixture
def old(guest):
    """Return a function that runs the released kprof."""
    program = released.kprof(guest)

    def run(arguments, status=0):
        result = guest.run(f"{program} {arguments}", host=True, check=False)
        assert result.status == status, result.stderr
        return result

    return run


def test_old_kprof__records_reports_and_lists(guest, old):
    profiler = load(guest)
    before = settings(profiler)
    assert "Lost: nothing" in \
        old(f"record -f 'pmf_*' {calling('tree 10')}").stdout
    assert saved(guest, checksum=False).calls() == TREE
    for source in ("", "kprof.dump"):
        rows = json.loads(old(f"report --json {source}").stdout)["functions"]
        assert {row["name"]: row["calls"] for row in rows} == TREE

    naps = calling("nap 3 1000", "nap 2 20000000")
    report = json.loads(old(f"slow --json pmf_nap -t 1ms {naps}").stdout)
    assert [call["path"] for call in report["slow_calls"]] == [["pmf_nap"]] * 2
    assert old("list 'pmf_mid*'").stdout == "pmf_middle [kp_fixture]\n"

    guest.start(f"while :; do {fixture_command('tree 1')}; sleep 0.05; done")
    assert "pmf_leaf [" in old("top -f pmf_leaf -c 1 -i 0.3").stdout
    assert settings(profiler) == before


@pytest.mark.full
def test_old_kprof__still_understands_a_refusal(guest, old):
    load(guest)
    assert "Near names: pmf_leaf" in \
        old("record -f pmf_laef -- true", status=1).stderr


def test_old_kprof__serves_beside_a_new_recording(guest):
    profiler = load(guest, filter="pmf_top")
    guest.start(f"exec {released.kprof(guest)} serve 2>log", host=True)
    guest.run(until_recording("kprof:"))
    start_kprof(guest, "record -f pmf_leaf")
    profiler.fixture("tree 10")
    found = consumers.Exposition(
        guest.run("wget -q -O - http://127.0.0.1:9747/metrics").stdout)
    assert found.select("prof_function_calls_total", "function") == \
        {"pmf_top": "10"}


def test_old_and_new_kprof__respect_each_others_lock(guest, old):
    # With collectors alone there are no rules, so only the lock tells.
    load(guest)
    result = old("record --track net -a -- kprof record -f 'pmf_*' -o new "
                 f"{calling('tree 10')}")
    assert "a recording of its own" in result.stderr
    assert saved(guest, checksum=False).calls() == {}
    assert saved(guest, "new").calls() == TREE

    start_kprof(guest, "record --track net")
    assert "already running (track net)" in \
        old("record -f pmf_leaf -- true", status=1).stderr
    assert recordings(guest)[0]["track"] == "net"


def test_old_client__loads_and_counts(guest, tmp_path):
    client = released.client(guest, tmp_path)
    profiler = load(guest, fixture=False)
    guest.run(f"insmod {client}")
    profiler.set(filter="example_write")
    for size in (5, 7, 3000):
        guest.write("/dev/prof_example", "x" * size)
    with pytest.raises(OSError):
        guest.write("/dev/prof_example", "x" * 20000)
    guest.run("dd if=/dev/prof_example of=/dev/null count=1")

    dump = profiler.dump()
    assert dump.metrics.items() >= {
        "example_messages": 3, "example_refused.too_long": 1,
        "example_queued": 2}.items()
    assert by_path(dump, "example_mail") == {"example_write": 3007}
    assert dump.function("example_copy", scope=1).calls == 3
    guest.rmmod("prof_example")


@pytest.mark.full
def test_new_kprof__says_that_the_old_module_is_too_old(guest):
    guest.run(f"insmod {released.module(guest)}")
    for command in ("record -f vfs_read -- touch ran", "record -- touch ran",
                    "top -f vfs_read", "slow vfs_read", "serve -f vfs_read",
                    "serve --budget 5%", "list vfs_read", "status"):
        assert re.search("module prof_metrics is too old.*rmmod",
                         kprof(guest, command, status=1).stderr)
    assert guest.run("ls").stdout == ""
    kprof(guest, "report")
