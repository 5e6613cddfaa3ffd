# SPDX-License-Identifier: GPL-2.0
"""kprof check, on a running kernel."""

import json

import pytest

from live_kprof import MODULE
from profiler import Profiler, load

pytestmark = pytest.mark.backends("auto")


def check(guest, arguments="", status=0):
    result = guest.run(f"kprof check --json {arguments}", host=guest.has_host,
                       check=False)
    assert result.status == status, result.stdout + result.stderr
    report = json.loads(result.stdout)
    return ({row["name"]: row for row in report["checks"]},
            {row["timing"]: row for row in report["modes"]})


@pytest.mark.one_kernel
@pytest.mark.other_builds
def test_check__foresees_the_back_end_and_measures_each_mode(guest,
                                                             record_property):
    (guest.share / "config").write_text(
        (guest.kernel.headers / ".config").read_text())
    foreseen, _ = check(guest, "--config /run/share/config")
    checks, modes = check(guest)
    assert checks["trial"]["verdict"] == "unknown" and not modes
    assert checks["btf"]["verdict"] == foreseen["btf"]["verdict"]

    checks, modes = check(guest, f"--module {MODULE} -d 30ms")
    assert checks["trial"]["verdict"] == checks["backend"]["verdict"] == "ok"
    assert foreseen["backend"]["found"].startswith(Profiler(guest).backend)
    assert modes["all"]["calls"] > 64 * 10
    assert modes["all"]["call_cost_ns"] > modes["rotate"]["call_cost_ns"] > \
        modes["off"]["call_cost_ns"] > 0
    for timing in ("all", "rotate"):
        mode = modes[timing]
        assert mode["low_ns"] <= mode["true_ns"] <= mode["high_ns"], mode
    assert modes["off"]["error_percent"] is None
    record_property("figure", "; ".join(
        "{timing}: {call_cost_ns:.0f} ns a call, error {error_percent}%"
        .format(**mode) for mode in modes.values()))


@pytest.mark.full
@pytest.mark.kernels("6.12")
def test_check__leaves_another_recording_alone(guest):
    profiler = load(guest, filter="pmf_leaf")
    profiler.fixture("tree 10")
    checks, modes = check(guest, "-d 10ms")
    assert "Another recording" in checks["trial"]["remedy"] and modes
    assert profiler.quiet_dump().calls() == {"pmf_leaf": 60}


@pytest.mark.full
@pytest.mark.kernels("6.12")
def test_check__names_what_blocks_profiling(guest):
    guest.reusable = False
    guest.write("/proc/sys/kernel/ftrace_enabled", "0")
    guest.run("mount -t securityfs none /host/sys/kernel/security")
    for level, verdict in (("integrity", "limited"),
                           ("confidentiality", "blocked")):
        guest.write("/host/sys/kernel/security/lockdown", level)
        checks, _ = check(guest, status=1)
        assert checks["lockdown"]["verdict"] == verdict
        assert "ftrace_enabled=1" in checks["ftrace"]["remedy"]
