# SPDX-License-Identifier: GPL-2.0
"""Every kind of leak is found at its line, and clean drivers have none."""

import collections
import json
import re
import shlex
import subprocess

import pytest

from clients import Driver
from harness import host
from profiler import DUMP, load

SOURCE = host.TESTING / "fixture/memory/kp_leaky.c"
MARKS = {number: match[1]
         for number, line in enumerate(SOURCE.read_text().split("\n"), 1)
         if (match := re.search(r"/\* leak: (\w+) \*/", line))}
PAGE = 4096
MIB = 2**20
LOAD = "insmod /run/pm/modules/kp_leaky.ko"
UNLOAD = "rmmod kp_leaky"
EVERY_KIND = "slab,pages,vmalloc,percpu"


def running(*commands):
    return "; ".join(f"echo {command} >/sys/module/kp_leaky/parameters/run"
                     for command in commands)


def planted(guest):
    """Return the bytes that each marked line of the fixture leaks."""
    head = int(guest.read("/sys/kernel/slab/skbuff_fclone_cache/slab_size"))
    # With frame pointers, the compiler makes no tail calls.
    last = "last" if "FRAME_POINTER" in guest.kernel.config else "tail_call"
    return {
        ("kmalloc", "slab"): 512, ("large", "slab"): 65536,
        ("kasprintf", "slab"): 128, ("skb", "slab"): head + 2048,
        ("devm", "slab"): 4096, ("slab_bulk", "slab"): 10 * 128,
        ("vmalloc", "vmalloc"): 10 * MIB, ("kvmalloc", "vmalloc"): 6 * MIB,
        ("percpu", "percpu"): 256 * guest.cpus, ("pages", "pages"): 4 * PAGE,
        ("zeroed_page", "pages"): PAGE, ("pages_bulk", "pages"): 10 * PAGE,
        ("bulk_of_one", "pages"): PAGE, (last, "slab"): 32,
        ("error", "slab"): 32, ("work", "slab"): 1024, ("timer", "slab"): 64,
        ("init", "slab"): 256, ("exit", "slab"): 4096,
        ("exit_helper", "slab"): 16, ("exit_vmalloc", "vmalloc"): 3 * PAGE}


def mark_of(row):
    """Return the mark on a row's line, or else what there is instead."""
    if (row["file"] or "").endswith(SOURCE.name):
        return MARKS.get(row["line"], row["line"])
    return row["at"]


def by_mark(rows, field="live"):
    sums = collections.Counter()
    for row in rows:
        sums[mark_of(row), row["counter"]] += row[field]
    return dict(sums)


def own_rows(guest, kprof_path):
    """Return the rows that the kernel does not keep, as another machine."""
    rows = json.loads(subprocess.run(
        [kprof_path, "leaks", "--json", "--symbols", guest.build.symbols, "-"],
        input=guest.read(DUMP), text=True, check=True,
        stdout=subprocess.PIPE).stdout)["leaks"]
    return [row for row in rows if not row["kept_by"]]


def check(guest, script, options="", status=0, module="kp_leaky"):
    result = guest.run(
        f"kprof leaks --module {module} {options} -- sh -ec "
        f"{shlex.quote(script)}", host=True, check=False, timeout=300)
    print(result.stdout)
    assert status in (None, result.status), result.stderr
    return result


def verdict(guest, script, options="", status=0):
    """Return the JSON of kprof leaks --module, with source lines."""
    options += f" --json --symbols {guest.build.symbols}/kp_leaky.ko"
    return json.loads(check(guest, script, options, status).stdout)


@pytest.mark.kcfi
def test_every_means__has_its_bytes_and_its_line(guest, kprof_path):
    profiler = load(guest, fixture=False, filter=":mod:kp_leaky",
                    track=EVERY_KIND)
    driver = Driver(guest, "kp_leaky", at_init=1, at_exit=1)
    driver("take", "give")
    assert by_mark(own_rows(guest, kprof_path)) == {("init", "slab"): 256}

    # This time, the unwinder has met the helpers' frames before.
    profiler.set(reset=1)
    driver("take")
    guest.run(UNLOAD)
    rows = own_rows(guest, kprof_path)
    assert by_mark(rows) == planted(guest)
    assert by_mark(rows, "total") == planted(guest)
    assert not profiler.dump().losses()

    row = {mark_of(row): row for row in rows}
    # After link-time optimisation, the kernel knows it by its alias.
    assert row["exit"]["path"] == \
        ["cleanup_module" if "LTO" in guest.kernel.config else "leaky_exit"]
    assert row["work"]["path"] == ["take_in_work"]
    assert row["skb"]["via"] == "__alloc_skb"
    assert not row["kmalloc"]["via"] and not row["vmalloc"]["via"]


@pytest.mark.full
@pytest.mark.backends("auto")
def test_hooked_helpers__change_no_line(guest, kprof_path):
    """The allocators have frames, and the exit function a hooked caller."""
    load(guest, fixture=False, track=EVERY_KIND,
         filter=":mod:kp_leaky,*kmalloc*,kmem_cache_alloc*,*vmalloc*,"
         "*alloc_pages*,__alloc_skb,pcpu_alloc*,*sys_delete_module")
    Driver(guest, "kp_leaky", at_init=1, at_exit=1)("take")
    guest.run(UNLOAD)
    assert by_mark(row for row in own_rows(guest, kprof_path)
                   if row["module"] == "kp_leaky") == planted(guest)


@pytest.mark.full
def test_exit_function__is_covered_if_the_filter_selects_it(guest, kprof_path):
    Driver(guest, "kp_leaky", at_exit=1)
    profiler = load(guest, fixture=False, filter=":mod:kp_leaky,!leaky_exit")
    profiler.set(track="slab")
    guest.run(UNLOAD)
    assert not own_rows(guest, kprof_path)

    Driver(guest, "kp_leaky", at_exit=1)
    profiler.set(track="", filter=":mod:kp_leaky")
    profiler.set(track="slab")
    guest.run(UNLOAD)
    assert by_mark(own_rows(guest, kprof_path)) == \
        {("exit", "slab"): 4096, ("exit_helper", "slab"): 16}


@pytest.mark.host
@pytest.mark.one_kernel
@pytest.mark.backends("auto")
class TestVerdict:
    @pytest.fixture(autouse=True)
    def profiler(self, guest):
        return load(guest, fixture=False)

    def test_leaks__are_listed_and_fail(self, guest):
        found = verdict(guest, f"{LOAD} at_init=1 at_exit=1; "
                        f"{running('take', 'preload')}; {UNLOAD}", status=1)
        assert by_mark(found["leaks"]) == planted(guest)
        assert (found["verdict"], found["loaded"]) == ("leak", False)
        assert all(row["kept_by"] for row in found["caches"])
        assert "references and ids, without --pair" in found["unseen"]

    def test_repeat__tells_growth_from_a_cache(self, guest):
        guest.insmod("kp_leaky")
        found = verdict(guest, running("cache", "drip 64", "defer 300"),
                        "--repeat 3 --wait 0.6", status=1)
        assert by_mark(found["leaks"]) == {("drip", "slab"): 3 * 64}
        assert by_mark(found["leaks"], "growth") == {("drip", "slab"): 64}
        assert by_mark(row for row in found["caches"]
                       if not row["kept_by"]) == {("cache", "slab"): 2048}

    @pytest.mark.full
    def test_clean_use__passes(self, guest):
        text = check(guest, f"{LOAD}; {running('take', 'give', 'cache')}; "
                     f"{UNLOAD}").stdout
        assert text.endswith("Verdict: no leak in kp_leaky, in 1 run.\n")
        assert "Not seen: references" in text

    @pytest.mark.full
    def test_deferred_free__is_waited_for(self, guest):
        guest.insmod("kp_leaky")
        assert verdict(guest, running("defer 1500"))["verdict"] == "clean"
        found = verdict(guest, running("defer 60000"), "--wait 0.3", status=1)
        assert by_mark(found["leaks"]) == {("deferred", "slab"): 256}

    @pytest.mark.full
    def test_known_cache__excuses_only_its_size(self, guest):
        guest.insmod("kp_leaky")
        found = verdict(guest, running("fragments 40"))
        assert "page_fragments" in {row["kept_by"] for row in found["caches"]}
        found = verdict(guest, running("fragments 1000", "id"), "--wait 0.1",
                        status=1)
        assert set(by_mark(found["leaks"])) == \
            {("fragments", "pages"), ("id", "slab")}

    @pytest.mark.full
    def test_references__are_judged_too(self, guest):
        driver = Driver(guest, "kp_pairs")
        found = json.loads(check(
            guest, f"{driver.words('hold 0 5')}; {driver.words('drop 0 3')}",
            "--json --repeat 2 --wait 0.1 --pair pmp_get:arg1,pmp_put:arg1",
            status=1, module="kp_pairs").stdout)
        assert [(row["unit"], row["live"], row["growth"])
                for row in found["leaks"]] == [("refs", 4, 2)]

    @pytest.mark.full
    def test_irregular_growth__is_said(self, guest):
        guest.insmod("kp_leaky")
        text = check(guest, "echo >>runs; [ $(wc -l <runs) = 3 ] || "
                     + running("drip 64"), "--repeat 4 --wait 0.2").stdout
        assert "1 path grew in some runs only" in text

    @pytest.mark.full
    @pytest.mark.parametrize("module, script, cause", [
        ("kp_leeky", "true", "no module kp_leeky ran"),
        ("kp_leaky", "true", "no function of kp_leaky was called"),
        ("kp-leaky.ko", running("preload") + "; false",
         "the command failed")])
    def test_no_evidence__is_no_pass(self, guest, module, script, cause):
        guest.insmod("kp_leaky")
        text = check(guest, script, status=1, module=module).stdout
        assert f"Verdict: unknown, since {cause}" in text


DISK = """dd if=/dev/zero of=/dev/{0} bs=64k count=32 oflag=direct status=none
    dd if=/dev/{0} of=/dev/null bs=4k count=300 status=none"""
PEERS = """
    ip addr add 10.1.0.1/24 dev near; ip link set near up
    ip -n far addr add 10.1.0.2/24 dev away; ip -n far link set away up
    busybox ping -qA -c 20 10.1.0.2"""
USES = {
    "brd": DISK.format("ram0"),
    "null_blk": DISK.format("nullb0"),
    "dummy": """ip link add near type dummy
        ip addr add 10.1.0.1/24 dev near; ip link set near up
        busybox ping -q -c 1 -W 1 10.1.0.2 || true
        ip link del near""",
    "veth": f"""ip netns add far
        ip link add near type veth peer name away netns far {PEERS}
        ip link del near; ip netns del far""",
    "wireguard": f"""ip netns add far; ip link set lo up; umask 077
        wg genkey >a; wg genkey >b
        ip link add near type wireguard; ip link add away type wireguard
        wg set near private-key a listen-port 5001 peer $(wg pubkey <b) \\
            allowed-ips 10.1.0.2 endpoint 127.0.0.1:5002
        wg set away private-key b listen-port 5002 peer $(wg pubkey <a) \\
            allowed-ips 10.1.0.1
        ip link set away netns far {PEERS}
        ip link del near; ip -n far link del away; ip netns del far""",
}


def unpack(guest, driver):
    """Put a stock module where the host's insmod finds it."""
    load(guest, fixture=False)
    guest.reusable = False
    # modprobe leaves the modules that it needs loaded.
    guest.run(f"""modprobe {driver}; rmmod {driver}
        cd /lib/modules/$(uname -r)
        cp $(grep -o '^[^:]*/{driver}.ko[^:]*' modules.dep) /tmp
        cd /tmp; [ -e {driver}.ko ] || unxz {driver}.ko.xz""")


def cycle(driver, options=""):
    return f"insmod {driver}.ko {options}\n{USES[driver]}\nrmmod {driver}"


@pytest.mark.full
@pytest.mark.host
@pytest.mark.backends("auto")
@pytest.mark.machine("smp")
@pytest.mark.parametrize("driver", USES)
def test_debians_drivers__have_no_leak(guest, driver):
    unpack(guest, driver)
    options = "memory_backed=1 poll_queues=0" if driver == "null_blk" else ""
    found = json.loads(check(guest, cycle(driver, options), "--json",
                             module=driver).stdout)
    assert (found["verdict"], found["leaks"]) == ("clean", [])
    assert found["metrics"]["slab_total_count"] > 10


@pytest.mark.full
@pytest.mark.host
@pytest.mark.backends("auto")
def test_null_blks_poll_queue__leaks_what_ftrace_confirms(guest):
    """With a poll queue, blk_mq_register_hctx() adds a CPU's kobject twice.

    The first parent, a hardware queue, is then never released. The kernel's
    own tracer is the witness, so this also holds once that has been fixed.
    """
    unpack(guest, "null_blk")
    guest.run("""cd /sys/kernel/tracing; echo >trace
        echo blk_alloc_flush_queue blk_free_flush_queue \\
            blk_mq_hw_sysfs_release >set_ftrace_filter
        echo function >current_tracer""")
    found = json.loads(check(guest, cycle("null_blk"), "--json --repeat 2",
                             status=None, module="null_blk").stdout)
    trace = guest.read("/sys/kernel/tracing/trace")
    made, freed = (trace.count(f": blk_{verb}_flush_queue")
                   for verb in ("alloc", "free"))
    assert made >= 4
    # A flush queue is two objects.
    assert sum(row["live_count"] for row in found["leaks"]
               if row["via"] == "blk_alloc_flush_queue") == 2 * (made - freed)
    # Each hardware queue has one, which 7.3 frees apart from the release.
    released = trace.count(": blk_mq_hw_sysfs_release")
    assert found["verdict"] == ("leak" if made > released else "clean")
