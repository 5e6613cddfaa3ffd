# SPDX-License-Identifier: GPL-2.0
"""Stopping while another tracer is half-way through taking over a return."""

import pytest

from profiler import SYSFS, load, numbers

RACE = "/proc/kp_race"


@pytest.mark.backends("auto", "ftrace")
@pytest.mark.kernels("6.12", "7.3", "frame-pointer")
@pytest.mark.machine("smp", cpus=2, cmdline="preempt=full")
@pytest.mark.full
@pytest.mark.host
@pytest.mark.parametrize("shape", ["plain", "nine"])
def test_rmmod__while_a_tail_call_enters_an_fprobe(guest, shape):
    """On 7.3, function_graph has then copied our stub but not replaced it."""
    guest.reusable = False
    guest.insmod("kp_race")
    profiler = load(guest, fixture=False, filter=f"pmr_{shape}")
    if not profiler.dump().hooked():
        pytest.skip(f"this kernel cannot have pmr_{shape} hooked")
    caller = guest.start(f"taskset 2 chrt -f 1 sh -c 'echo {shape} >{RACE}'",
                         host=True)
    guest.write(RACE, "arm")
    guest.run(f"taskset 1 sh -c 'echo 0 >{SYSFS}/enable'", host=True)
    assert numbers(guest.read(RACE)) == {"held": 1}
    assert profiler.quiet_dump().losses() == {"lost_calls": 1,
                                              "lost_stopped": 1}
    guest.rmmod()
    guest.write(RACE, "release")
    caller.wait()
