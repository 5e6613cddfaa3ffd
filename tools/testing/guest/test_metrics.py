# SPDX-License-Identifier: GPL-2.0
"""The per-CPU metrics of prof_metrics.h, and registering them."""

import collections
import re

import pytest

from clients import Driver, buckets, load_client
from harness import host
from profiler import DUMP, METRICS, Dump, Report, load, within

pytestmark = [pytest.mark.backends("auto"), pytest.mark.one_kernel]

LARGEST = 2**64 - 1
EDGES = [0, LARGEST,
         *(2**k + step for k in range(1, 64) for step in (-1, 0, 1))]


def of_group(dump, group):
    return {f"{r.name}.{r.slot}" if "slot" in r else r.name: r.value
            for r in dump.find("metric", group=group)}


@pytest.mark.kcfi
def test_values__each_prints_under_its_own_name(guest):
    profiler, client = load_client(guest)
    client("counter 101", "second 102", "contexts 0 103", "contexts 1 104",
           "contexts 2 105", "contexts 3 106", "contexts 4 100",
           "contexts -1 7", "queues 1 108", "gauge 10", "gauge -119",
           "value 5", "value -110", "max 111", "max 3", "length 113",
           "length -1", *["log 9"] * 2, *["tiers 9"] * 3, "timer 4 0",
           "scratch 0 114", "scratch 7 115", "scratch 8 116")
    truth = {
        "client_counter": 101, "client_second": 102,
        "client_contexts.task": 103, "client_contexts.softirq": 104,
        "client_contexts.hardirq": 105, "client_contexts.nmi": 106,
        "client_contexts.out_of_range": 107, "client_queues.1": 108,
        "client_gauge": -109, "client_value": -110, "client_max": 111,
        "client_length": 112, "client_length_peak": 113, "client_log": 2,
        "client_tiers": 3, "client_timer_calls": 4, "client_lock_misses": 0,
        "client_lock_wait_ns": 0, "scratch.0": 114, "scratch.7": 115,
        "scratch.out_of_range": 116}

    dump, report = profiler.dump(), profiler.report()
    assert truth.items() <= dump.metrics.items()
    assert truth.items() <= report.metrics.items()
    printed = {**of_group(dump, "client"), **of_group(dump, "scratch")}
    assert printed.keys() - truth.keys() == \
        {"client_length_integral", "client_timer_ns"}


def test_declarations__reach_the_dump(guest):
    dump = load_client(guest)[0].dump()
    assert {r.name: (r.kind, r.unit)
            for r in dump.find("metric", group="client")} == {
        "client_counter": ("counter", "events"),
        "client_second": ("counter", ""),
        "client_contexts": ("counter", "events"),
        "client_gauge": ("gauge", "things"),
        "client_value": ("gauge", "things"),
        "client_max": ("max", "things"),
        "client_length": ("gauge", "things"),
        "client_length_peak": ("max", "things"),
        "client_length_integral": ("counter", "things*ns"),
        "client_log": ("histogram", "ns"),
        "client_tiers": ("histogram", "bytes"),
        "client_timer_calls": ("counter", "calls"),
        "client_timer_ns": ("counter", "ns"),
        "client_lock_misses": ("counter", "waits"),
        "client_lock_wait_ns": ("counter", "ns")}
    assert dump.one("metric", name="client_second").help == \
        'Another "counter", with \\ and é'
    assert dump.one("metric", slot="nmi").label == "context"


def test_histograms__edges_land_in_the_right_bucket(guest):
    def power(value):
        return 2**value.bit_length() // 2, 2**value.bit_length() - 1

    def tier(value):
        highs = [*range(64, 4097, 64), *range(5120, 131073, 1024), LARGEST]
        lows = [0, *(high + 1 for high in highs)]
        return next(pair for pair in zip(lows, highs) if value <= pair[1])

    profiler, client = load_client(guest)
    client(*(f"{name} {value}" for name in ("log", "tiers")
             for value in EDGES))
    dump = profiler.dump()
    for name, model in ("client_log", power), ("client_tiers", tier):
        assert buckets(dump, name) == collections.Counter(map(model, EDGES))
        metric = dump.one("metric", name=name)
        assert (metric.value, metric.sum) == (len(EDGES), sum(EDGES) % 2**64)
    assert dump.one("bucket", lo=131073).sum == \
        sum(value for value in EDGES if value > 131072) % 2**64


@pytest.mark.kcfi
def test_timer__gives_calls_and_time(guest):
    profiler, client = load_client(guest)
    client("timer 50 100000")
    metrics = profiler.dump().metrics
    assert metrics["client_timer_calls"] == 50
    assert within(metrics["client_timer_ns"], 50 * 100_000, 2)


def test_integral__sums_level_times_time(guest):
    profiler, client = load_client(guest)
    client("plateau 3 2000000", "plateau 7 1000000", "plateau -5 1000000")
    metrics = profiler.dump().metrics
    assert within(metrics["client_length_integral"], 13_000_000, 2)
    assert (metrics["client_length"], metrics["client_length_peak"]) == (0, 7)


def test_integral__grows_between_updates(guest):
    _, client = load_client(guest)
    client("length 6")
    guest.run(f"cat {DUMP} >a; sleep 5; cat {DUMP} >b")
    first, second = (Dump(guest.read(f"/tmp/{name}")) for name in "ab")
    area = second.metrics["client_length_integral"] - \
        first.metrics["client_length_integral"]
    assert within(area / (second.system.time_ns - first.system.time_ns), 6, 1)


@pytest.mark.machine("smp")
@pytest.mark.parametrize("kind", [1, 5], ids=["spinlock", "mutex"])
def test_lock__counts_only_misses(guest, kind):
    profiler, client = load_client(guest)
    client(f"contend {kind} 0 1", cpu=0)
    assert profiler.dump().metrics["client_lock_misses"] == 0

    waited = client.measure(f"contend {kind} 2 500", cpu=0)
    metrics = profiler.dump().metrics
    assert metrics["client_lock_misses"] == 2
    assert waited / 2 < metrics["client_lock_wait_ns"] <= waited


@pytest.mark.machine("parallel")
def test_storm__ten_million_sum_exactly(guest):
    """Snapshots taken meanwhile never fall, so their differences add up."""
    # Loading and unloading patch text, so the other CPUs must be off.
    guest.set_other_cpus(online=False)
    profiler, client = load_client(guest)
    guest.set_other_cpus(online=True)
    storm = guest.start(client.words("storm 750000 500000") + "; touch done")
    seen = [0]
    while guest.run("test -e done", check=False).status:
        dump = profiler.dump()
        counter = dump.one("metric", name="client_counter")
        assert counter.value >= seen[-1]
        assert counter.value == sum(
            share.value for share in dump.find("cpu", metric=counter.id))
        assert dump.metrics["client_tiers"] == \
            sum(buckets(dump, "client_tiers").values())
        seen.append(counter.value)
    storm.wait()
    assert any(0 < value < 10**7 for value in seen), "none fell in the storm"

    dump = profiler.dump()
    assert {"client_counter": 10**7, "client_gauge": 10**7,
            "client_max": 750_000, "client_contexts.task": 6 * 10**6,
            "client_contexts.softirq": 2 * 10**6,
            "client_contexts.hardirq": 2 * 10**6,
            "client_buffers_total_count": 10**7 // 250,
            "client_buffers_live_count": 0, "resources_replaced": 0,
            }.items() <= dump.metrics.items()
    assert buckets(dump, "client_tiers") == {(65, 128): 10**7}
    assert dump.one("metric", name="client_tiers").sum == 10**9
    counter = dump.one("metric", name="client_counter")
    assert len(dump.find("cpu", metric=counter.id)) == guest.cpus
    guest.set_other_cpus(online=False)


def test_nmi__loses_no_update(guest):
    if guest.kernel.arch != "amd64":
        pytest.skip("the fixture raises NMIs on x86-64 only")
    profiler, client = load_client(guest, filter="pmc_*")
    client("nmi 100")
    assert {"client_counter": 100, "client_contexts.nmi": 100,
            "client_tiers": 100, "client_timer_calls": 100, "client_max": 100,
            "client_sum": 100, "client_buffers_live_bytes": 100,
            }.items() <= profiler.dump().metrics.items()


@pytest.mark.machine("smp")
def test_offline_cpu__no_sum_falls(guest):
    profiler, client = load_client(guest)
    client("counter 5", "max 9", "log 1", "gauge 2", cpu=2)
    client("counter 1", "max 4", "gauge -1", cpu=0)
    before = of_group(profiler.dump(), "client")
    assert (before["client_counter"], before["client_max"]) == (6, 9)
    for online in "0", "1":
        guest.write("/sys/devices/system/cpu/cpu2/online", online)
        dump = profiler.dump()
        assert of_group(dump, "client") == before
    counter = dump.one("metric", name="client_counter")
    assert {r.cpu: r.value for r in dump.find("cpu", metric=counter.id)} == \
        {0: 1, 2: 5}


def test_reset__keeps_clients_metrics(guest):
    profiler, client = load_client(guest)
    client("counter 5")
    profiler.set(reset=1)
    assert profiler.dump().metrics["client_counter"] == 5


def test_unregistered__updates_do_nothing(guest):
    profiler, client = load_client(guest, filter="pmc_*")
    client("counter 1", "unregister", "unregister")
    assert not of_group(profiler.dump(), "client")
    client("counter 1", "contexts 3 1", "gauge 1", "value 1", "max 1",
           "length 1", "log 1", "tiers 1", "timer 1 0", "scopes 1 0",
           "sum 1 1", "acquire 1 1 1", "release 1", "release_all", "register")
    metrics = profiler.dump().metrics
    assert {value for name, value in metrics.items()
            if name.startswith("client_")} == {0}


def test_memory__is_counted_and_given_back(guest):
    profiler = load(guest, fixture=False)

    def held():
        return profiler.dump().metrics["memory_bytes"]

    # The profiler keeps the name and build id of each module that it has met.
    guest.insmod("kp_named")
    held()
    guest.rmmod("kp_named")
    before = held()
    guest.insmod("kp_named")
    assert held() > before
    guest.rmmod("kp_named")
    assert held() == before


@pytest.mark.parametrize("parameters, cause", [
    ("name=client_counter", "client_counter is taken by counter in the group"),
    ("name=client_timer_ns", "client_timer_ns is taken by timer"),
    ("name=named_first", "named_first is taken by first"),
    ("name=lost_calls", "lost_calls is reserved"),
    ("name=1st", '"1st" must be a letter'),
    ("name=" + "x" * 64, "at most 63"),
    ("group=client", "a group called client is registered already"),
    ("group=profiler", "profiler is reserved"),
    ("group=a-b", 'group name "a-b"')], ids=lambda text: text[:20])
def test_register__refuses_with_the_cause(guest, parameters, cause):
    profiler, _ = load_client(guest)
    assert guest.insmod("kp_named", parameters, check=False).status
    assert cause in profiler.get("error")
    assert cause in guest.log()
    assert "named_first" not in profiler.dump().metrics
    guest.insmod("kp_named")
    assert "named_first" in profiler.dump().metrics


def test_register__refuses_every_name_of_the_profilers(guest):
    profiler = load(guest, fixture=False)
    names = {re.sub(r"^(lost|cost|calls)_.*", r"\1_x", name)
             for name in of_group(profiler.dump(), "profiler")}
    assert "memory_bytes" in names
    for name in names:
        assert guest.insmod("kp_named", f"name={name}", check=False).status
        assert f"{name} is reserved" in profiler.get("error")


@pytest.mark.kcfi
def test_careless_client__is_withdrawn(guest):
    profiler = load(guest, fixture=False)
    assert guest.insmod("kp_named", fail=1, check=False).status
    assert "named_first" not in profiler.dump().metrics
    guest.insmod("kp_named", careless=1)
    guest.rmmod("kp_named")
    assert "named_first" not in profiler.dump().metrics


def test_unload__leaves_an_open_snapshot_whole(guest):
    _, client = load_client(guest)
    client("counter 42")
    text = guest.run(f"exec 3<{METRICS}; rmmod kp_client; cat <&3").stdout
    assert Report(text).metrics["client_counter"] == 42


@pytest.mark.machine("smp")
def test_unload__races_with_readers(guest):
    load(guest, fixture=False)
    readers = [guest.start(f"until [ -e done ]; do cat {file} >{i}; done")
               for i, file in enumerate([METRICS, DUMP] * 2)]
    guest.run("for i in $(seq 5); do insmod /run/pm/modules/kp_client.ko; "
              "rmmod kp_client; done; touch done")
    for reader in readers:
        reader.wait()
    assert "generation" in Dump(guest.read("/tmp/1")).metrics


def test_increment__takes_two_instructions(guest):
    if guest.kernel.arch != "amd64" or "KASAN" in guest.kernel.config:
        pytest.skip("promised for x86-64, without a sanitizer")
    load(guest, fixture=False)
    assert round(Driver(guest, "kp_client").measure("cost counter"), -3) == \
        2000


def test_disabled__compiles_to_nothing(guest):
    guest.insmod("kp_nothing")
    assert "prof_metrics" not in guest.read("/proc/modules")

    symbols = host.run([f"{guest.kernel.tool_prefix}nm", "-S",
                        guest.build.products / "modules/kp_nothing.ko"])
    sizes = {name: size for size, name in
             re.findall(r"^\w+ (\w+) \w (\w+)$", symbols, re.M)}
    assert not re.search(r"prof_|ktime", symbols)
    if "KASAN" not in guest.kernel.config:
        assert "off" not in sizes
        assert sizes["with_metrics"] == sizes["without_metrics"]
