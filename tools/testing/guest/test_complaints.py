# SPDX-License-Identifier: GPL-2.0
"""The kernel's panics and warnings name their callers, whatever is hooked."""

import re

import pytest

from harness.guest import GuestError
from profiler import load
from tracers import TARGET, Target

HEADING = "prof_metrics: hooked calls, innermost first"
# All that takes part in reporting, within what kretprobes can hook.
REPORTERS = "*panic*,*warn*,show_*,dump_*,__show_*,*sysrq*"

pytestmark = pytest.mark.frame_pointer


def certain_frames(log):
    """Return the functions in the kernel's traces, but for its guesses."""
    return re.findall(r"^\[[ \d.]+\] +(\w+)[\w.]*\+0x", log, re.M)


def listed_callers(log):
    return re.findall(r", called from (\w+)", log)


@pytest.mark.parametrize("complaint", ["warn", "dump"])
def test_a_complaint__names_the_callers_of_hooked_functions(guest, complaint):
    Target(guest)
    profiler = load(guest, fixture=False, filter=f"pmt_*,{REPORTERS}")
    guest.allow_log(r"WARNING: .*pmt_complain")
    guest.write(TARGET, complaint)
    log = guest.log()
    assert "pmt_complain" in certain_frames(log) or complaint == "warn"
    assert {"pmt_complain_outer", "target_complain"} <= \
        {*certain_frames(log), *listed_callers(log)}
    assert not profiler.quiet_dump().losses()


def test_a_failed_allocation__has_its_whole_trace(guest):
    Target(guest)
    load(guest, fixture=False, filter=REPORTERS)
    guest.write(TARGET, "no_memory")
    assert {"warn_alloc", "pmt_complain", "target_complain"} <= \
        set(certain_frames(guest.log()))


def test_a_panic__has_its_whole_trace(guest):
    if "DEBUG_BUGVERBOSE" not in guest.kernel.config:
        pytest.skip("without CONFIG_DEBUG_BUGVERBOSE a panic prints no trace")
    load(guest, fixture=False, filter=REPORTERS)
    with pytest.raises(GuestError, match="sysrq triggered crash") as death:
        guest.run("echo c >/proc/sysrq-trigger")
    assert "sysrq_handle_crash" in certain_frames(str(death.value))


def test_the_trace_of_a_sleeping_task__names_its_callers(guest):
    """As the hung task detector prints it."""
    target = Target(guest)
    load(guest, fixture=False, filter="pmt_nine")
    guest.write(TARGET, "close")
    target.sleepers.append(guest.start(f"echo nine >{TARGET}"))
    guest.write(TARGET, "await 1")
    target.await_sleep()
    guest.run("echo w >/proc/sysrq-trigger")
    target.wake()
    log = guest.log()
    assert {"target_write", "target_run", "target_call"} & \
        {*certain_frames(log), *listed_callers(log)}


def test_a_whole_trace__gets_no_list(guest):
    Target(guest)
    load(guest, fixture=False, filter="vfs_read")
    guest.write(TARGET, "dump")
    assert "target_complain" in certain_frames(guest.log())
    assert HEADING not in guest.log()
