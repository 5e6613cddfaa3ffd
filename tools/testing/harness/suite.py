# SPDX-License-Identifier: GPL-2.0
"""What "make test" and "make test-full" run."""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import build, host, kernels, kunit
from .tally import Tally

_QUICK_KERNELS = ["6.1", "6.12"]
_FULL_ROUNDS = 5


def _pytest(*args: str) -> Tally:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        sys.stdout.flush()
        status = subprocess.call(
            [sys.executable, "-m", "pytest", "-n", "2", "--durations=10",
             f"--junitxml={report}", *args],
            cwd=host.TESTING, env=host.environment())
        tally = Tally.from_junit(report) if report.exists() else Tally()
    if status and not tally.failed:
        print(f"pytest FAILED with status {status}")
        tally.failed = 1
    return tally


def run(full: bool, pytest_args: list[str]) -> Tally:
    host.require("test", *(["full"] if full else []))
    names = list(dict(kernels.MATRIX)) if full else _QUICK_KERNELS
    # Here, rather than in the first test, the progress can be seen.
    for name in names:
        build.get(kernels.get(name))

    tally = kunit.run(rounds=_FULL_ROUNDS if full else 1)
    if full:
        tally += kunit.run("kunit.py")
        tally += kunit.run("debug", rounds=_FULL_ROUNDS)
    options = ["--full", "--matrix"] if full else [
        f"--kernel={','.join(names)}"]
    return tally + _pytest(*options, *pytest_args)
