# SPDX-License-Identifier: GPL-2.0
"""kprof serve on the running module."""

import pytest

import consumers
from live_kprof import (MODULE, kprof, recordings, saved, settings,
                        start_kprof)
from profiler import Profiler, fixture_command, load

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
    parameters = {"filter": "pmf_*", "gid": 77,
                  "track": "net,locks,slab,pages"}
    profiler = load(guest, **parameters)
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
    guest.insmod(**parameters)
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


def leaf_calls(guest):
    return int(scrape(guest).value("prof_function_calls_total", **LEAF))


@pytest.mark.full
def test_serve__counts_on_while_kprof_records_beside_it(guest):
    profiler = load(guest)
    before = settings(profiler)
    server = serve(guest, "kprof serve -f pmf_leaf")
    assert recordings(guest)[0]["pid"] == server.pid
    profiler.fixture("tree 10")
    assert leaf_calls(guest) == 60

    recorder = start_kprof(guest, "record -f 'pmf_*'")
    assert leaf_calls(guest) == 60
    profiler.fixture("tree 10")
    assert leaf_calls(guest) == 120
    assert recorder.kill("INT").status == 0
    assert saved(guest).calls() == \
        {"pmf_top": 10, "pmf_middle": 20, "pmf_leaf": 60}

    profiler.fixture("tree 10")
    assert scrape(guest).select("prof_function_calls_total", "function") == \
        {"pmf_leaf": "180"}
    assert server.kill("TERM").status == 0
    assert settings(profiler) == before


def test_serve__takes_its_own_recording_until_the_process_ends(guest):
    profiler = load(guest, filter="pmf_top")
    worker = guest.start(f"""until [ -e go ]; do sleep 0.05; done
        {fixture_command("tree 10")}; touch done; sleep 1000000""")
    server = start_kprof(guest, f"serve -f pmf_leaf -p {worker.pid}", "9747")
    profiler.fixture("tree 5")
    guest.run("touch go; until [ -e done ]; do sleep 0.05; done")
    assert scrape(guest).select("prof_function_calls_total", "function") == \
        {"pmf_leaf": "60"}
    worker.kill()
    server.wait()
    assert list(recordings(guest)) == [0]
    assert profiler.dump().calls() == {"pmf_top": 15}


def test_serve__with_settings_loads_the_module_and_ends_in_time(guest):
    kprof(guest, f"serve --module {MODULE} -f vfs_read -d 0.5")
    profiler = Profiler(guest)
    system = profiler.dump().system
    assert system.time_ns - system.start_ns >= 0.5e9
    assert profiler.get("filter") == ""
