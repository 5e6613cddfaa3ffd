# SPDX-License-Identifier: GPL-2.0
"""The harness itself: other tests are only as good as its verdicts."""

import errno
import random
import time

import pytest

from harness.guest import CommandError, Guest, GuestError

pytestmark = [pytest.mark.backends("auto"), pytest.mark.one_kernel]


def test_everything_builds(guest):
    guest.build.check()


def test_run__keeps_outputs_and_status_apart(guest):
    result = guest.run(r"printf 'a\377'; echo b >&2; exit 3", check=False)
    assert (result.stdout_bytes, result.stderr, result.status) == \
        (b"a\xff", "b\n", 3)
    with pytest.raises(CommandError, match="status 1"):
        guest.run("false; true")


def test_files__carry_any_bytes_and_the_errno(guest):
    data = random.Random(1).randbytes(300_000)
    guest.write("/run/share/file", data)
    guest.write("/run/share/file", b"end", append=True)
    assert guest.read_bytes("/run/share/file") == data + b"end"
    assert (guest.share / "file").read_bytes() == data + b"end"
    with pytest.raises(OSError) as refusal:
        guest.write("/proc/sys/kernel/kptr_restrict", "nonsense")
    assert refusal.value.errno == errno.EINVAL


@pytest.mark.machine("icount", "smp", "parallel")
def test_jobs__run_beside_other_commands(guest):
    guest.run("mkfifo pipe")
    reader = guest.start("cat pipe")
    sleeper = guest.start("sleep 1000000")
    guest.run("nproc >pipe")
    assert int(reader.wait().stdout) == guest.cpus
    assert sleeper.kill().status == 137


@pytest.mark.host
def test_host__programs_see_the_guest(guest):
    result = guest.run("echo $BASH_VERSION >/tmp/bash; uname -r", host=True)
    assert result.stdout.strip() == guest.kernel.release
    assert guest.read("/tmp/bash")[0].isdigit()


def test_modprobe__costs_the_guest_its_reuse(guest):
    guest.modprobe("8021q")
    assert "8021q" in guest.read("/proc/modules")
    guest.clean_up()
    assert not guest.reusable


def test_clean_up__ends_processes_and_keeps_the_guest(guest):
    pid = guest.run("touch file; sleep 1000000 & echo $!").stdout.strip()
    guest.clean_up()
    assert guest.reusable
    guest.run(f"sleep 1; test ! -e file; test ! -e /proc/{pid}")


def test_log__a_warning_fails(guest):
    guest.write("/dev/kmsg", "WARNING: made up\n")
    with pytest.raises(GuestError, match="made up"):
        guest.check_log()
    guest.allow_log("made up")


def test_death__shows_the_console(target):
    with Guest(*target) as guest:
        with pytest.raises(GuestError, match="(?s)died.*sysrq triggered"):
            guest.write("/proc/sysrq-trigger", "c")


def test_timeout__shows_the_output(target):
    with Guest(*target) as guest:
        job = guest.start("echo so far so good; touch up; mkfifo p; cat p")
        guest.run("until [ -e up ]; do sleep 1; done")
        with pytest.raises(GuestError, match="(?s)timed out.*:\nso far"):
            job.wait(timeout=0.3)


@pytest.mark.full
@pytest.mark.kernels("6.1", "6.12", "6.12-rt", "7.3", "debug")
@pytest.mark.machine("smp")
def test_monitor__sends_an_nmi_and_wakes_the_guest(guest):
    guest.nmi()
    guest.suspend()
    assert "NMI received" in guest.log()
    assert guest.read("/sys/power/suspend_stats/success") == "1\n"
    assert guest.read("/sys/devices/system/cpu/online") == "0-3\n"


@pytest.mark.full
@pytest.mark.kernels("6.12")
@pytest.mark.machine("smp", slowdown=3)
def test_slowdown__stretches_the_guests_seconds(guest):
    start = time.monotonic()
    guest.run("sleep 1")
    assert time.monotonic() - start > 2.9
