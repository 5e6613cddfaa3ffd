# SPDX-License-Identifier: GPL-2.0
"""kprof serve on the running module."""

import pytest

import consumers
from profiler import load

pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12", "7.3"), pytest.mark.one_kernel,
              pytest.mark.costly]

URL = "http://127.0.0.1:9747/metrics"
LEAF = {"module": "kp_fixture", "function": "pmf_leaf"}


def serve(guest, command):
    server = guest.start(f"exec {command} 2>serve.log", host=True)
    guest.run("until grep -q kprof: serve.log; do sleep 0.1; done")
    return server


def scrape(guest):
    text = guest.run(f"wget -q -O - {URL}").stdout
    assert consumers.promtool(text) == (0, "")
    return consumers.Exposition(text)


def test_serve__follows_the_module_without_privilege(guest):
    settings = {"filter": "pmf_*", "gid": 77, "track": "net,locks,slab,pages"}
    profiler = load(guest, **settings)
    server = serve(guest, "as_user 1000 77 kprof serve")

    for calls in (600, 1200):
        profiler.fixture("tree 100")
        found = scrape(guest)
        assert found.value("prof_function_calls_total", **LEAF) == str(calls)
    assert found.value("prof_function_duration_seconds_count", **LEAF) == \
        "1200"
    assert float(found.value("prof_function_self_seconds_total", **LEAF)) == \
        pytest.approx(1200e-6, rel=0.02)
    assert int(found.value("prof_net_rx_packets_total")) > 0
    assert found.value("prof_export_omitted_series") == "0"

    guest.rmmod()
    assert "503" in guest.run(f"wget -O - {URL}", check=False).stderr
    guest.insmod(**settings)
    profiler.fixture("tree 1")
    assert scrape(guest).value("prof_function_calls_total", **LEAF) == "6"
    assert server.kill("TERM").status == 0


def test_serve__holds_a_budget_and_then_restores_the_filter(guest):
    profiler = load(guest, filter="pmf_*")
    before = profiler.get("filter")
    server = serve(guest, "kprof serve --budget 10%")

    guest.run("""
        until grep -q '!pmf_empty' /sys/kernel/prof_metrics/filter; do
            echo empty 100000 >/dev/kp_fixture
        done""")
    partial = scrape(guest).select("prof_function_partial", "function")
    assert partial["pmf_empty"] == "1"
    assert server.kill("TERM").status == 0
    assert profiler.get("filter") == before
