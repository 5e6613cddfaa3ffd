# SPDX-License-Identifier: GPL-2.0
"""The setting "track", and the collectors net and locks."""

import re

import pytest

from clients import buckets, by_path, load_client
from profiler import METRICS, SYSFS, Report, load, numbers, within

pytestmark = pytest.mark.backends("auto")

SOFTIRQS = "hi timer net_tx net_rx block irq_poll tasklet sched hrtimer rcu"

# The fixture's numbers for its locks, and what the kernel makes of each
# without and with PREEMPT_RT.
SPINLOCK = 0
LOCKS = {"rwlock_read": (2, "rt_read"), "rwlock_write": (3, "rt_mutex"),
         "mutex": (4, "rt_mutex"), "rwsem_read": (6, "rt_read"),
         "rwsem_write": (7, "rt_mutex"), "semaphore": (8, "semaphore")}


def slots(metrics, name):
    """Return the slots of an array that are not 0."""
    return {key.partition(".")[2]: value for key, value in metrics.items()
            if key.startswith(f"{name}.") and value}


def loopback(text):
    """Return what /proc/net/dev says of lo, by the names of the metrics."""
    cells = re.search(r"lo:(.*)", text)[1].split()
    return {"net_rx_bytes": int(cells[0]), "net_rx_packets": int(cells[1]),
            "net_tx_bytes": int(cells[8]), "net_tx_packets": int(cells[9])}


def test_track__takes_words_as_people_type_them(guest):
    profiler = load(guest, fixture=False, track="pages,net")
    assert profiler.get("track") == "net pages"
    profiler.set(track="\ufeff locks,\tslab  locks\r")
    assert profiler.dump().settings["track"] == "locks slab"
    profiler.set(track="")
    assert profiler.get("track") == ""


@pytest.mark.parametrize("word", ["nets", "ne", "NET"])
def test_track__a_refusal_changes_nothing(guest, word):
    profiler = load(guest, fixture=False, track="locks")
    assert profiler.refusal("track", f"net {word}") == \
        f'no collector is called "{word}"; there are: ' \
        "net locks slab pages wakeups vmalloc percpu"
    assert profiler.get("track") == "locks"
    assert "net_rx_packets" not in profiler.dump().metrics


def test_track__undoes_a_half_start(guest):
    profiler = load(guest, fixture=False)
    guest.insmod("kp_named", "name=locks_contended")
    assert "locks_contended is taken" in profiler.refusal("track", "net locks")
    assert "net_rx_packets" not in profiler.dump().metrics
    guest.rmmod("kp_named")
    profiler.set(track="net locks")
    guest.run("datagrams 3 1 0")
    assert profiler.dump().metrics["net_rx_packets"] == 3


def test_off__keeps_the_figures_and_costs_nothing(guest):
    def send_ns():
        return numbers(guest.run("syscall_loop send 200").stdout)["best_ns"]

    profiler = load(guest, fixture=False)
    before = send_ns()
    profiler.set(track="net locks slab pages vmalloc percpu")
    assert send_ns() > before + 100
    profiler.set(track="")
    packets = profiler.dump().metrics["net_tx_packets"]
    assert within(send_ns(), before, 1)
    assert profiler.dump().metrics["net_tx_packets"] == packets >= 200
    assert not guest.read("/sys/kernel/tracing/enabled_functions")


@pytest.mark.machine("smp")
def test_net__equals_proc_net_dev(guest):
    profiler = load(guest, fixture=False, track="net")
    before = loopback(guest.read("/proc/net/dev"))
    jobs = [guest.start(f"taskset {1 << cpu} sh -c "
                        f"'tcp_loop 200 3000 & datagrams 500 64 {cpu}; wait'")
            for cpu in range(guest.cpus)]
    for job in jobs:
        job.wait()
    dump = profiler.dump()
    after = loopback(guest.read("/proc/net/dev"))

    metrics = dump.metrics
    for name in before:
        assert metrics[name] == after[name] - before[name], name
        assert sum(slots(metrics, f"{name}_by_protocol").values()) == \
            metrics[name]
    for way in "rx", "tx":
        sizes = dump.one("metric", name=f"net_{way}_size")
        assert (sizes.value, sizes.sum) == \
            (metrics[f"net_{way}_packets"], metrics[f"net_{way}_bytes"])
    assert metrics["net_tx_packets_by_protocol.udp"] == 500 * guest.cpus
    assert metrics["net_tx_packets_by_protocol.tcp"] >= 400 * guest.cpus
    assert metrics["net_napi_work"] == metrics["net_rx_packets"]
    assert 0 < metrics["net_napi_polls"]
    sent = dump.one("metric", name="net_tx_packets")
    assert len(dump.find("cpu", metric=sent.id)) == guest.cpus


@pytest.mark.kcfi
def test_net__sorts_by_protocol_priority_size_and_reason(guest):
    profiler = load(guest, fixture=False, track="net")
    guest.run("datagrams 5 100 3; datagrams 7 5000 6 ipv6; "
              "datagrams 2 36 9 unheard")
    dump = profiler.dump()
    metrics = dump.metrics

    # Each unheard datagram comes back whole in an ICMP error of 92 bytes.
    for way in "rx", "tx":
        assert slots(metrics, f"net_{way}_packets_by_protocol") == \
            {"udp": 14, "icmp": 2}
        assert slots(metrics, f"net_{way}_bytes_by_protocol") == \
            {"udp": 5 * 128 + 7 * 5048 + 2 * 64, "icmp": 2 * 92}
        assert buckets(dump, f"net_{way}_size") == \
            {(0, 64): 2, (65, 128): 7, (4097, 5120): 7}
    assert slots(metrics, "net_tx_packets_by_priority") == \
        {"0": 2, "3": 5, "6": 7, "other": 2}
    assert metrics["net_tx_bytes_by_priority.3"] == 5 * 128
    assert slots(metrics, "net_drops_by_reason") == {"NO_SOCKET": 2}
    assert metrics["net_drops"] == 2

    if guest.kernel.version < (6, 3):
        assert "net_send_size" not in metrics
    else:
        heard = {(65, 128): 5, (4097, 5120): 7}
        assert buckets(dump, "net_recv_size") == heard
        assert buckets(dump, "net_send_size") == {(0, 64): 2, **heard}


@pytest.mark.kcfi
def test_net__counts_retransmits(guest):
    profiler = load(guest, fixture=False, track="net")
    truth = numbers(guest.run("retransmit 3").stdout)["retransmits"]
    metrics = profiler.dump().metrics
    assert metrics["net_tcp_retransmits"] == truth >= 3
    assert metrics["net_drops_by_reason.SOCKET_FILTER"] >= 3


def test_net__counts_a_packet_once_if_the_driver_is_busy(guest):
    # A device that comes up would else ask for its routers.
    setting = "/proc/sys/net/ipv6/conf/default/disable_ipv6"
    profiler, client = load_client(guest, track="net")
    guest.write(setting, "1")
    client("busy 10")
    guest.write(setting, "0")
    assert {"net_tx_packets": 10, "net_tx_bytes": 1000, "net_tx_busy": 10,
            "net_tx_packets_by_protocol.other": 10,
            }.items() <= profiler.dump().metrics.items()


@pytest.mark.kcfi
def test_net__times_each_softirq(guest):
    profiler = load(guest, track="net")
    guest.run(f"cat {METRICS} /proc/softirqs >a; datagrams 30 1 0; "
              "echo tasklet 20 0 500000 >/dev/kp_fixture; "
              f"cat {METRICS} /proc/softirqs >b")

    def read(name):
        report, _, kernel = guest.read(f"/tmp/{name}").rpartition("CPU0")
        counts = re.findall(r"(\w+): +(\d+)", kernel)
        return {**Report(report.rstrip(" ")).metrics,
                **{name: int(count) for name, count in counts}}

    before, after = read("a"), read("b")
    grown = {name: after[name] - before.get(name, 0) for name in after}
    assert grown["net_softirq_calls.net_rx"] == grown["NET_RX"] == 30
    assert grown["net_softirq_calls.tasklet"] == grown["TASKLET"] == 20
    assert within(grown["net_softirq_ns.tasklet"], 20 * 500_000, 2)
    assert [r.slot for r in profiler.dump().find(
        "metric", name="net_softirq_calls")] == SOFTIRQS.split()


def check_waits(profiler, client, number, kind, waiters, least):
    """Other locks may be contended too, but hardly for this long."""
    waited = client.measure(f"contend {number} {waiters} 1000", cpu=0)
    dump = profiler.dump()
    metrics = dump.metrics
    assert metrics[f"locks_contended_by_kind.{kind}"] >= least
    assert metrics[f"locks_wait_by_kind_ns.{kind}"] > least * 0.7e9
    assert least * 0.7e9 < by_path(dump, "locks_path_wait_ns")["pmc_wait"] \
        <= waited


@pytest.mark.machine("smp")
@pytest.mark.parametrize("kind", LOCKS)
@pytest.mark.one_kernel
@pytest.mark.kcfi
def test_locks__by_kind_and_path(guest, kind):
    profiler, client = load_client(guest, filter="pmc_*", track="locks")
    number, on_rt = LOCKS[kind]
    check_waits(profiler, client, number,
                on_rt if "PREEMPT_RT" in guest.kernel.config else kind, 2, 2)


@pytest.mark.full
@pytest.mark.machine("smp", cmdline="clearcpuid=hypervisor")
def test_locks__spinlock_from_its_second_waiter(guest):
    """A guest's test-and-set spinlocks have no tracepoint, so hide that."""
    profiler, client = load_client(guest, filter="pmc_*", track="locks")
    rt = "PREEMPT_RT" in guest.kernel.config
    check_waits(profiler, client, SPINLOCK, "rt_mutex" if rt else "spinlock",
                3, 2)


def test_locks__a_thousand_sleepers_count_once_each(guest):
    """A mutex announces each wait more than once."""
    profiler, client = load_client(guest, filter="pmc_*", track="locks")
    waited = client.measure("contend 4 1000 500")
    dump = profiler.dump()
    assert by_path(dump, "locks_path_wait_ns", "events") == {"pmc_wait": 1000}
    assert within(by_path(dump, "locks_path_wait_ns")["pmc_wait"], waited, 1)
    assert dump.metrics["locks_contended"] >= 1000
    assert dump.metrics["locks_wait_ns"] >= 0.99 * waited


def test_locks__a_wait_from_before_is_lost(guest):
    profiler, client = load_client(guest)
    guest.run(f"{client.words('contend 8 3 2000')} & sleep 1; "
              f"echo locks >{SYSFS}/track; wait")
    metrics = profiler.dump().metrics
    assert metrics["locks_lost"] >= 3
    assert metrics["locks_contended_by_kind.semaphore"] == 0
