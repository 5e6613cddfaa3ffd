# SPDX-License-Identifier: GPL-2.0
"""The collectors slab and pages: which call path holds memory."""

import pytest

from clients import Driver, by_path, load_memory, sheaf_bytes, sites
from profiler import DUMP, METRICS, SYSFS, load

PAGE = 4096


def size_of(guest, size):
    """Return what kmalloc() sets aside: more, with red zones."""
    return int(guest.read(f"/sys/kernel/slab/kmalloc-{size}/slab_size"))


def test_leak__shows_on_its_path_alone(guest):
    profiler, memory = load_memory(guest)
    size = size_of(guest, 512) if "KASAN" in guest.kernel.config else 512
    memory("leak 1000 512", "tidy 1000 512")
    dump = profiler.dump()
    assert by_path(dump, "slab") == {"pmm_leak": 1000 * size}
    assert by_path(dump, "slab", "live") == {"pmm_leak": 1000}
    assert by_path(dump, "slab", "total") == \
        {"pmm_leak": 1000 * size, "pmm_tidy": 1000 * size}
    assert by_path(dump, "slab", "peak") == \
        {"pmm_leak": 1000 * size, "pmm_tidy": size}
    assert {(site.at.partition("+")[0], site.module)
            for site in sites(dump, "slab")} == \
        {("pmm_leak", "kp_memory"), ("pmm_tidy", "kp_memory")}
    assert not dump.losses()

    report = profiler.report()
    assert report.metrics["slab_live_bytes"] == \
        1000 * size + sheaf_bytes(dump)
    assert any(str(1000 * size) in row and "pmm_leak" in row[-1]
               for table in report.tables for row in table.rows
               if "self_ns" not in table.columns)

    memory("kfree")
    dump = profiler.dump()
    assert by_path(dump, "slab") == {}
    assert dump.metrics["slab_live_bytes"] == sheaf_bytes(dump)


def test_sizes__are_what_was_allocated(guest):
    profiler, memory = load_memory(guest)
    cache = int(guest.read("/sys/kernel/slab/kp_memory/slab_size"))
    assert cache >= 128
    for asked, given in (300, size_of(guest, 512)), (0, cache), \
            (5 * PAGE, 8 * PAGE):
        memory(f"leak 10 {asked}")
        assert by_path(profiler.dump(), "slab") == {"pmm_leak": 10 * given}
        memory("kfree" if asked else "cache_free")


@pytest.mark.parametrize("way, size", [
    ("hardirq", 64), ("softirq", 64), ("bulk", 64), ("bulk", 5 * PAGE),
    ("cache_free", 0), ("cache_bulk", 0), ("rcu", 64), ("rcu_headless", 64),
    ("krealloc", 64)])
@pytest.mark.kcfi
def test_free__returns_to_zero(guest, way, size):
    profiler, memory = load_memory(guest)
    memory(f"leak 200 {size}")
    assert by_path(profiler.dump(), "slab", "live") == {"pmm_leak": 200}
    memory(way)
    assert by_path(profiler.dump(), "slab") == {}


@pytest.mark.machine("smp")
def test_free__by_an_untracked_task_on_another_cpu(guest):
    profiler, memory = load_memory(guest)
    guest.run(f"taskset 1 sh -ec 'echo $$ >{SYSFS}/pids; "
              f"{memory.words('leak 200 64')}'")
    memory("leak 50 64")
    assert by_path(profiler.dump(), "slab", "live") == {"pmm_leak": 200}
    memory("worker 3")
    assert by_path(profiler.dump(), "slab") == {}


def test_free__is_seen_while_profiling_is_off(guest):
    profiler, memory = load_memory(guest)
    memory("leak 200 64")
    profiler.set(enable=0)
    assert by_path(profiler.dump(), "slab", "live") == {"pmm_leak": 200}
    memory("kfree")
    assert by_path(profiler.dump(), "slab") == {}


def test_free__is_seen_beside_a_hook_on_the_same_function(guest):
    profiler, memory = load_memory(
        guest, filter="pmm_*,kmem_cache_free_bulk,kvfree_call_rcu")
    memory("leak 200 64", "bulk", "leak 200 64", "rcu")
    dump = profiler.dump()
    assert "pmm_leak" not in by_path(dump, "slab")
    assert by_path(dump, "slab", "events")["pmm_leak"] == 400
    assert dump.function("kvfree_call_rcu").calls >= 200


@pytest.mark.kcfi
def test_krealloc__moves_the_charge_with_the_object(guest):
    profiler, memory = load_memory(guest)
    memory("leak 10 200", "grow 256")
    assert by_path(profiler.dump(), "slab") == \
        {"pmm_leak": 10 * size_of(guest, 256)}
    memory("grow 500")
    assert by_path(profiler.dump(), "slab") == \
        {"pmm_grow": 10 * size_of(guest, 512)}


def test_failures_and_strangers__are_ignored(guest):
    profiler, memory = load_memory(guest, track="")
    memory("leak 100 64", "pages 10 0")
    profiler.set(track="slab pages")
    memory("fail", "kfree", "put_pages")
    dump = profiler.dump()
    assert not dump["site"]
    assert not dump.losses()

    got = memory.measure("exhaust")
    dump = profiler.dump()
    assert by_path(dump, "pages", "total") == {"pmm_exhaust": got}
    assert by_path(dump, "pages") == {}


@pytest.mark.parametrize("way", ["put_pages", "release_pages"])
@pytest.mark.kcfi
def test_pages__are_charged_and_credited(guest, way):
    profiler, memory = load_memory(guest, track="pages")
    memory("pages 100 0", "pages 10 3")
    dump = profiler.dump()
    assert by_path(dump, "pages") == {"pmm_pages": 180 * PAGE}
    assert by_path(dump, "pages", "largest") == {"pmm_pages": 8 * PAGE}
    assert dump.metrics["pages_live_bytes"] == 180 * PAGE
    memory(way)
    assert by_path(profiler.dump(), "pages") == {}


def test_slab_and_its_pages__are_never_added(guest):
    profiler, memory = load_memory(guest, track="slab,pages")
    memory("leak 10 65536", "pages 1 0")
    dump = profiler.dump()
    assert by_path(dump, "slab") == {"pmm_leak": 655_360}
    assert by_path(dump, "pages") == {"pmm_leak": 655_360, "pmm_pages": PAGE}
    assert dump.metrics["slab_live_bytes"] == 655_360 + sheaf_bytes(dump)


def test_reset__keeps_the_leak(guest):
    profiler, memory = load_memory(guest)
    memory("leak 100 64", "tidy 100 64")
    profiler.set(reset=1)
    dump = profiler.dump()
    assert by_path(dump, "slab", "live") == {"pmm_leak": 100}
    assert "pmm_tidy" not in by_path(dump, "slab", "total")
    memory("kfree")
    assert by_path(profiler.dump(), "slab") == {}


def test_track_off__forgets_live_objects(guest):
    """Their frees would go unseen, and leave a false leak."""
    profiler, memory = load_memory(guest, track="slab,pages")
    memory("leak 100 64", "pages 1 0")
    profiler.set(track="slab")
    dump = profiler.dump()
    assert by_path(dump, "pages") == {}
    assert by_path(dump, "slab", "live") == {"pmm_leak": 100}
    profiler.set(track="")
    memory("kfree")
    profiler.set(track="slab")
    memory("leak 1 64")
    assert by_path(profiler.dump(), "slab", "live") == {"pmm_leak": 1}


def test_unloaded_driver__keeps_its_names(guest):
    profiler = load(guest, fixture=False, filter="pmm_*:mod:kp_memory",
                    track="slab")
    Driver(guest, "kp_memory", careless=1)("leak 10 64")
    (before,) = sites(profiler.dump(), "slab")
    guest.rmmod("kp_memory")
    guest.insmod("kp_fixture")

    dump = profiler.dump()
    (after,) = sites(dump, "slab")
    assert after.at.startswith("pmm_leak+0x")
    assert (after.at, after.module, after.live, dump.path(after.node)) == \
        (before.at, "kp_memory", 10, "pmm_leak")


def test_full_pool__is_counted(guest):
    profiler, memory = load_memory(guest, max_resources=1000)
    memory("leak 3000 64")
    dump = profiler.dump()
    live = by_path(dump, "slab", "live")["pmm_leak"]
    assert 1000 <= live < 1100
    assert dump.losses() == {"lost_resources": 3000 - live}
    memory("kfree")
    assert by_path(profiler.dump(), "slab") == {}


@pytest.mark.full
def test_a_million_objects__fit(guest):
    profiler, memory = load_memory(guest)
    memory("leak 1000000 8")
    dump = profiler.dump()
    assert by_path(dump, "slab", "live") == {"pmm_leak": 10**6}
    assert not dump.losses()


def test_own_allocations__never_appear(guest):
    """The hooked functions here do nothing but call into the profiler."""
    profiler = load(guest, fixture=False, track="slab,pages",
                    filter="proc_reg_open,sysfs_kf_write,sysfs_kf_bin_write,"
                    "do_one_initcall,pmm_leak:mod:kp_memory")
    guest.insmod("kp_client")
    profiler.set(track="slab pages net locks", slow_ns=1, preview="tcp_*")
    profiler.append("filter", "tcp_*")
    profiler.set(reset=1)
    guest.run(f"exec 3<{METRICS} 4<{DUMP}; cat {DUMP} >/dev/null")
    dump = profiler.dump()
    assert dump.function("proc_reg_open").calls >= 3

    # procfs itself takes a small record for each open file.
    found = {(site.at.partition("+")[0], dump.path(site.node))
             for site in dump["site"] if site.value or site.events
             if dump.by_id["counter"][site.counter].kind == "resource"}
    assert found <= {("proc_reg_open", "proc_reg_open")}
    assert found
