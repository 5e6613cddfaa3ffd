# SPDX-License-Identifier: GPL-2.0
"""track=wakeups, the waits by lock, and kprof waits."""

import collections
import json
import re

import pytest

import recording
from live_kprof import kprof, kprof_json
from profiler import SYSFS, load, within

RUN = "/sys/module/kp_waits/parameters/run"


def command(words):
    return f"echo {words} >{RUN}"


def start(guest, **parameters):
    guest.insmod("kp_waits")
    return load(guest, fixture=False, **parameters)


def waits_in(dump, path, kind="wait"):
    return [wait for wait in dump[kind] if dump.path(wait.node) == path]


@pytest.mark.kcfi
def test_locks__name_the_contended_one_and_its_holder(guest):
    profiler = start(guest, filter="pmw_hold,pmw_take_both",
                     track="locks,wakeups")
    dump = profiler.record(command("locks 5 20"))
    (wait,) = waits_in(dump, "pmw_take_both")
    (whole,) = waits_in(dump, "pmw_take_both", "lock_wait")
    for record in wait, whole:
        assert re.fullmatch(r"pmw_busy_lock(\+0x\w+)?", record.lock)
        assert (record.lock_module, record.count) == ("kp_waits", 5)
        assert within(record.sleep_ns,
                      dump.function("pmw_take_both").sleep_ns, 1)
    assert whole.wall_ns >= whole.sleep_ns >= 5 * 19 * 10**6
    assert (wait.holder, dump.path(wait.holder_node)) == \
        ("kp_holder", "pmw_hold")
    (cause,) = dump.find("wait_cause", wait=wait.id)
    assert dump.path(dump.by_id["wait"][cause.cause].node) == "pmw_hold"
    assert cause.count == 5 and within(cause.sleep_ns, wait.sleep_ns, 1)
    assert not dump.losses()

    dump = profiler.record(command("locks 2 20 1"))
    assert re.fullmatch(r"(rt_)?mutex#\d{1,15}",
                        *(wait.lock for wait in dump["lock_wait"]))


@pytest.mark.kcfi
def test_wakers__are_known_outside_the_scope_and_after_rmmod(guest):
    profiler = start(guest, filter="pmw_await", track="wakeups")
    script = f"echo $$ >{SYSFS}/pids; {command('timer 4')}; " + \
        command("work 3")
    profiler.record(script)
    guest.rmmod("kp_waits")
    dump = profiler.dump()
    counts = collections.Counter()
    for wait in waits_in(dump, "pmw_await"):
        counts[wait.waker.split("/")[0], wait.handler, wait.handler_module,
               wait.waker_node] += wait.count
    assert counts == {("[softirq]", "pmw_timer_fired", "kp_waits", 0): 4,
                      ("kworker", "pmw_work_ran", "kp_waits", 0): 3}
    assert sum(cause.count for wait in waits_in(dump, "pmw_await")
               for cause in dump.find("wait_cause", wait=wait.id)
               if dump.by_id["wait"][cause.cause].handler ==
               "process_timeout") == 3


@pytest.mark.one_kernel
def test_track__is_kept_apart_for_each_recording(guest):
    profiler = start(guest, filter="pmw_take_both", track="wakeups")
    other = recording.create(guest, filter="pmw_take_both", track="locks")
    dump = profiler.record(command("locks 2 10"))
    assert [(wait.count, wait.lock) for wait in
            waits_in(dump, "pmw_take_both")] == [(2, "")]
    assert not dump["lock_wait"] and not other.dump()["wait"]
    assert waits_in(other.dump(), "pmw_take_both", "lock_wait")[0].count == 2
    other.close()
    assert "track=wakeups needs" in profiler.refusal("timing", "rotate")

    profiler.set(track="")
    guest.run(command("locks 2 10"))
    kept = profiler.dump()
    assert waits_in(kept, "pmw_take_both")[0].count == 2
    profiler.set(reset=1)
    dump = profiler.dump()
    assert not dump["wait"]
    assert dump.metrics["memory_bytes"] < kept.metrics["memory_bytes"] - 2**21


@pytest.mark.one_kernel
def test_slow_calls__name_their_wakers(guest):
    profiler = start(guest, trace="pmw_take_both", track="wakeups",
                     slow_ns=10**6)
    dump = profiler.record(command("locks 2 10"))
    assert len(dump["slow"]) == len(dump["trace"]) == 2
    for call in dump["slow"] + dump["trace"]:
        assert dump.by_id["wait"][call.woken].waker == "kp_holder"
        assert within(call.woken_ns, call.sleep_ns, 1)
    for trace in dump["trace"]:
        sleep = dump.one("sleep", trace=trace.id)
        assert sleep.wait == trace.woken and sleep.waker_pid
        assert sleep.start_ns + sleep.sleep_ns <= trace.wall_ns


# bpftrace counts the wake-ups of dd between the entry and the exit of fsync.
COUNT_WAKERS = """
    tracepoint:syscalls:sys_enter_fsync /comm == "dd"/ { @in[tid] = 1; }
    tracepoint:syscalls:sys_exit_fsync { delete(@in[tid]); }
    tracepoint:irq_vectors:local_timer_entry { @timer[cpu] = 1; }
    tracepoint:irq_vectors:local_timer_exit { @timer[cpu] = 0; }
    tracepoint:sched:sched_waking /@in[args->pid]/ {
        if (@timer[cpu]) { @interrupt = count(); }
        else { @task[comm] = count(); }
    }
    BEGIN { printf("counting\\n"); }
"""
FSYNCS = 6
# A new block's write ends in a work item, and an old one's in the interrupt.
SYNC = f"""sh -c 'for i in $(seq {FSYNCS // 2}); do for again in 1 2; do
    dd if=/dev/zero of=/tmp/mnt/$i bs=4k count=1 conv=fsync,notrunc status=none
    sleep 0.02
done; done'"""


@pytest.fixture
def slow_disk(guest):
    """Mount ext4 over a null_blk whose requests take 2 ms."""
    guest.reusable = False
    guest.modprobe("ext4")
    guest.run("""modprobe null_blk irqmode=2 completion_nsec=2000000 \\
                     memory_backed=1 gb=1""")
    guest.run("""mkdir /tmp/mnt
        mkfs.ext4 -q -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 \\
            -N 1024 /dev/nullb0 16M
        mount -o noinit_itable /dev/nullb0 /tmp/mnt
        # The first block to be allocated has to read a bitmap from the disk.
        echo >/tmp/mnt/first; sync""", host=True)
    guest.insmod()


def waker_counts(rows):
    counts = collections.Counter()
    for row in rows:
        waker = row["waker"]
        counts["" if waker["interrupt"] else waker["task"]] += row["count"]
    return counts


@pytest.mark.host
@pytest.mark.one_kernel
@pytest.mark.backends("auto")
def test_kprof_waits__follows_fsync_to_the_disk(guest, slow_disk):
    rows = kprof_json(guest, "waits", "-f ext4_sync_file,jbd2_log_wait_commit "
                      f"-- {SYNC}")["waits"]
    journal = rows[0]
    assert journal["path"] == ["ext4_sync_file", "jbd2_log_wait_commit"]
    assert (journal["waker"]["task"], journal["count"]) == \
        ("jbd2/nullb0-8", FSYNCS)
    # PREEMPT_RT runs such a timer's callback in a softirq.
    level = "[softirq]" if "PREEMPT_RT" in guest.kernel.config else "[hardirq]"
    disk = [level, "null_cmd_timer_expired"]
    (direct,) = [row for row in rows if row["waker"]["path"] == disk]
    assert direct["path"] == ["ext4_sync_file"]
    # On 6.12 a kworker ends half of the waits for data, and on 6.1 none.
    assert direct["count"] == \
        (FSYNCS if guest.kernel.name == "6.1" else FSYNCS // 2)
    link = journal["chain"][0]
    assert (link["task"], link["waker"]["path"]) == ("jbd2/nullb0-8", disk)
    assert 0.8 < link["sleep_ns"] / journal["sleep_ns"] <= 1


@pytest.mark.full
@pytest.mark.host
@pytest.mark.kernels("6.12")
@pytest.mark.backends("auto")
def test_kprof_waits__counts_as_bpftrace_does(guest, slow_disk,
                                              record_property):
    guest.write("/tmp/count.bt", COUNT_WAKERS)
    tracer = guest.start("exec bpftrace -B none -f json count.bt >counted",
                         host=True)
    guest.run(f"""until grep -qs counting counted; do
        kill -0 {tracer.pid}; sleep 0.2; done; sleep 1""", timeout=300)
    kprof(guest, "record -q -a --track wakeups "
          f"-f 'ext4_*,jbd2_*,:mod:null_blk' -- {SYNC}")
    tracer.kill("INT")
    maps = {}
    for line in filter(None, guest.read("/tmp/counted").splitlines()):
        if json.loads(line)["type"] == "map":
            maps |= json.loads(line)["data"]
    rows = kprof_json(guest, "waits",
                      "--function ext4_sync_file kprof.dump")["waits"]
    counts = waker_counts(rows)
    record_property("figure", f"wakers of fsync: {dict(counts)}")
    assert counts == {"": maps["@interrupt"], **maps["@task"]}
    assert counts[""] >= FSYNCS // 2 and counts["jbd2/nullb0-8"] >= FSYNCS
    paths = [row["waker"]["path"] for row in rows]
    assert ["jbd2_journal_commit_transaction"] in paths
    assert any(path[:2] == ["[hardirq]", "null_cmd_timer_expired"] and
               "ext4_end_bio" in path for path in paths)


@pytest.mark.full
@pytest.mark.kasan
@pytest.mark.machine("smp")
def test_wakeups__bear_resets_and_switching_under_load(guest):
    profiler = start(guest, filter="pmw_*,vfs_read,vfs_write,schedule",
                     track="locks,wakeups", trace="vfs_read")
    jobs = [guest.start(f"while :; do {script}; done") for script in (
        "ping_pong 300 >/dev/null",
        f"{command('locks 2 1')}; {command('work 2')}")]
    for settings in 3 * [dict(reset=1), dict(track=""), dict(reset=1),
                         dict(track="wakeups"), dict(enable=0),
                         dict(track="locks wakeups"), dict(enable=1)]:
        profiler.set(**settings)
        profiler.dump()
    dump = profiler.record("sleep 1")
    for job in jobs:
        job.kill()
    guest.run(command("timer 1"))
    assert any(wait.lock for wait in dump["wait"])
    assert not dump.metrics["lost_waits"]
    for wait in dump["wait"]:
        assert wait.sleep_ns <= wait.count * dump.metrics["elapsed_ns"]
