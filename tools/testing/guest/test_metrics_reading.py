# SPDX-License-Identifier: GPL-2.0
"""Reading metrics back, counters of cycles and weighted histograms."""

import re

import pytest

from clients import Driver, buckets
from live_kprof import kprof
from profiler import METRICS, load, within

pytestmark = [pytest.mark.backends("auto"), pytest.mark.one_kernel]


def start(guest):
    return load(guest, fixture=False), Driver(guest, "kp_reader")


def read_back(client):
    lines = client.guest.read(f"{client.parameters}/read").splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


@pytest.mark.machine("smp")
def test_read__gives_what_a_snapshot_does(guest):
    profiler, client = start(guest)
    client("all 10", "all 300", "spin 1000", cpu=0)
    client("all 64", "all 65", cpu=1)
    read, dump = read_back(client), profiler.dump()
    assert (read.pop("cpu1"), read.pop("no_cpu")) == (129, 0)
    assert read == {name: dump.metrics[f"reader_{name}"] for name in read}
    assert {"counter": 439, "array.1": 878, "gauge": -439, "max": 300,
            "samples": 4, "sizes": 439}.items() <= read.items()

    assert buckets(dump, "reader_sizes") == \
        {(0, 64): 74, (65, 128): 65, (257, 2**64 - 1): 300}
    sizes = dump.one("metric", name="reader_sizes")
    assert (sizes.weight, sizes.sum) == \
        ("bytes", 10**2 + 64**2 + 65**2 + 300**2)
    assert re.search(r"reader_sizes.0-64 +74 Weight in this range, in bytes",
                     guest.read(METRICS))

    client("unregister", "all 7")
    assert {name for name, value in read_back(client).items() if value} == \
        {"value"}


def test_cycles__become_a_time(guest):
    profiler, client = start(guest)
    client("spin 5000000")
    dump = profiler.dump()
    assert within(dump.metrics["reader_busy_ns"],
                  dump.metrics["reader_timer_ns"], 1)
    assert dump.one("metric", name="reader_busy_cycles").unit == "cycles"


@pytest.mark.host
@pytest.mark.full
def test_kprof_metrics__shows_cycles_as_a_share_of_a_cpu(guest):
    _, client = start(guest)
    kprof(guest, "record -q -f vfs_write -- sh -c "
          f"'{client.words('spin 5000000')}; {client.words('all 2048')}'")
    text = kprof(guest, "metrics --per-cpu -m reader kprof.dump").stdout
    assert re.search(r"reader_busy_ns +5\.\d\d ms +[\d.]+% CPU", text), text
    assert re.search(r"reader_sizes +2.00 KiB", text), text
    assert re.search(r"reader_busy_ns.*\n +0 .* [\d.]+%", text), text
