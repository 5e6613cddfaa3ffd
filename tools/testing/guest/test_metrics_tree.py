# SPDX-License-Identifier: GPL-2.0
"""Clients' scopes, tree counters and resources, and the example client."""

import collections
import random
import re
import textwrap

import pytest

from clients import Driver, buckets, by_path, load_client, sites
from harness import host
from profiler import load, need_known_lengths, within

PATHS = ("", "pmc_left", "pmc_right")
TUTORIAL = host.CHECKOUT / "Documentation/client-tutorial.rst"
SCOPED = "pmc_scoped;client_outer;client_inner"

pytestmark = pytest.mark.kasan


def test_scopes__appear_like_functions(guest):
    need_known_lengths(guest)
    profiler, client = load_client(guest, filter="pmc_*")
    client("scopes 20 50000")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == {
        "pmc_scoped": 20, "pmc_scoped;client_outer": 20, SCOPED: 20,
        f"{SCOPED};pmc_leaf": 20}
    for name, own, total in (("pmc_scoped", 1, 10), ("client_outer", 2, 9),
                             ("client_inner", 3, 7), ("pmc_leaf", 4, 4)):
        function = dump.function(name, module="kp_client")
        assert function.scope == name.startswith("client_")
        assert within(function.self_ns, own * 10**6, 2), name
        assert within(function.total_ns, total * 10**6, 2), name


def test_scopes__may_sleep_and_need_no_hooked_caller(guest):
    profiler, client = load_client(guest, filter="pmc_left")
    client("scopes 3 0 50")
    dump = profiler.quiet_dump()
    assert dump.path_calls() == \
        {"client_outer": 3, "client_outer;client_inner": 3}
    assert 150e6 <= dump.function("client_inner").sleep_ns < 200e6


def test_scopes__go_on_after_a_reload(guest):
    profiler, client = load_client(guest, filter=":mod:kp_client")
    client("scopes 2 0", "sum 0 5")
    guest.rmmod("kp_client")
    assert profiler.dump().function("client_inner").calls == 2
    Driver(guest, "kp_client")("scopes 3 0", "sum 0 6")
    dump = profiler.dump()
    assert dump.function("client_inner").calls == 5
    assert dump.metrics["client_sum"] == 11


def test_counters__keep_paths_apart(guest):
    profiler, client = load_client(guest, filter="pmc_*")
    client("sum 0 1", "sum 1 20", "sum 1 30", "sum 2 7",
           "peak 1 10", "peak 1 5", "peak 1 -12", "peak 1 4", "peak 2 1",
           "greatest 1 8", "greatest 1 3", "greatest 2 9")
    dump = profiler.dump()
    assert by_path(dump, "client_sum") == \
        {"": 1, "pmc_left": 50, "pmc_right": 7}
    assert by_path(dump, "client_sum", "events") == \
        {"": 1, "pmc_left": 2, "pmc_right": 1}
    assert by_path(dump, "client_peak") == {"pmc_left": 7, "pmc_right": 1}
    assert by_path(dump, "client_peak", "peak") == \
        {"pmc_left": 15, "pmc_right": 1}
    assert by_path(dump, "client_greatest") == {"pmc_left": 8, "pmc_right": 9}
    assert (dump.metrics["client_sum"], dump.metrics["client_greatest"]) == \
        (58, 9)
    assert {r.name: r.kind for r in dump["counter"]} == {
        "client_sum": "sum", "client_peak": "peak", "client_greatest": "max",
        "client_buffers": "resource"}


@pytest.mark.machine("smp")
def test_peaks__are_true_across_cpus(guest):
    """Each CPU's own peak is 100, but so is that of all together."""
    profiler, client = load_client(guest, filter="pmc_*")
    for cpu in range(guest.cpus):
        client("peak 1 100", f"acquire 1 {cpu} 100", cpu=cpu)
        client("peak 1 -100", f"release {cpu}", cpu=(cpu + 1) % guest.cpus)
    dump = profiler.dump()
    for counter in "client_peak", "client_buffers":
        assert by_path(dump, counter, "peak") == {"pmc_left": 100}
        assert by_path(dump, counter) == {}


def test_resources__match_a_model(guest):
    profiler, client = load_client(guest, filter="pmc_*")
    rng = random.Random(4)
    live, commands, replaced = {}, [], 0
    model = collections.defaultdict(collections.Counter)
    for _ in range(500):
        key, path = rng.randrange(40), rng.choice(PATHS)
        acquire, size = rng.random() < 0.6, rng.randrange(1, 5000)
        if key in live:
            old_path, old_size = live.pop(key)
            model["value"][old_path] -= old_size
            model["live"][old_path] -= 1
            replaced += acquire
        if not acquire:
            commands.append(f"release {key}")
            continue
        commands.append(f"acquire {PATHS.index(path)} {key} {size}")
        live[key] = path, size
        for field, amount in (("value", size), ("total", size), ("live", 1),
                              ("events", 1)):
            model[field][path] += amount
        model["peak"][path] = max(model["peak"][path], model["value"][path])
        model["largest"][path] = max(model["largest"][path], size)

    client(*commands)
    dump = profiler.dump()
    for field, truth in model.items():
        assert by_path(dump, "client_buffers", field) == +truth, field
    assert dump.metrics["resources_replaced"] == replaced > 0
    assert dump.metrics["client_buffers_live_count"] == len(live)
    assert {(site.at.partition("+")[0], site.module)
            for site in sites(dump, "client_buffers")} == \
        {("take_buffer", "kp_client")}

    client("release_all")
    assert by_path(profiler.dump(), "client_buffers") == {}


def test_resources__tell_the_age_of_the_oldest(guest):
    _, client = load_client(guest, filter="pmc_*")
    text = guest.run("; sleep 1; ".join(
        [*map(client.words, ["acquire 1 1 1", "acquire 1 2 1",
                             "acquire 1 3 1", "release 1"]),
         "grep ^site /proc/net/prof_dump"])).stdout
    (age,) = re.findall(r"oldest_ns=(\d+)", text)
    assert within(int(age), 3e9, 5)


def test_reset__keeps_live_resources_only(guest):
    profiler, client = load_client(guest, filter="pmc_*")
    client("sum 1 5", "acquire 1 1 10", "acquire 1 2 500", "release 2")
    profiler.set(reset=1)
    dump = profiler.dump()
    assert by_path(dump, "client_sum") == {}
    for field in "value", "peak", "largest":
        assert by_path(dump, "client_buffers", field) == {"pmc_left": 10}
    client("release 1")
    assert by_path(profiler.dump(), "client_buffers") == {}


def test_full_resource_pool__is_counted(guest):
    profiler = load(guest, fixture=False, max_resources=1000,
                    filter="pmc_*:mod:kp_client")
    client = Driver(guest, "kp_client")
    client("acquire_many 1 3000 1")
    dump = profiler.dump()
    live = dump.metrics["client_buffers_live_count"]
    assert 1000 <= live < 1100
    assert dump.losses() == {"lost_resources": 3000 - live}
    client("release_all", "acquire 2 1 7")
    assert by_path(profiler.dump(), "client_buffers") == {"pmc_right": 7}


def test_full_site_pool__is_counted(guest):
    profiler = load(guest, fixture=False, max_sites=4,
                    filter="pmc_*:mod:kp_client")
    Driver(guest, "kp_client")(*(f"{name} {path} 1" for path in range(3)
                                 for name in ("sum", "peak", "greatest")))
    dump = profiler.dump()
    assert sum(site.events for site in dump["site"]) == 4
    assert dump.losses() == {"lost_counts": 5}


def test_example__works_as_the_tutorial_says(guest):
    tutorial = TUTORIAL.read_text()
    (block,) = re.findall(r"run: begin\n\n::\n\n(.*?)\n\n", tutorial, re.S)
    profiler = load(guest, fixture=False)
    guest.insmod("prof_example")
    guest.run(textwrap.dedent(block))

    dump = profiler.dump()
    shown = re.findall(r"^    (example_\S+) +(\d+) ", tutorial, re.M)
    exact = {name: int(value) for name, value in shown
             if not name.endswith(("_ns", "_integral"))}
    assert len(exact) > 5
    assert exact.items() <= profiler.report().metrics.items()
    assert buckets(dump, "example_size") == {(0, 64): 2, (2049, 3072): 1}
    (path, size), = by_path(dump, "example_mail").items()
    assert (path, size) == ("example_write", 3006)
    assert dump.function("example_copy", scope=1).calls == 3
