# SPDX-License-Identifier: GPL-2.0
"""What "make test-full" leaves to --exhaustive."""

import re
import sys

import pytest

from harness import host, kernels

TARGET = re.compile(f"({'|'.join(map(re.escape, kernels.NAMES))})"
                    "-(icount|smp|parallel)(-fprobe|-kretprobe)?(?=[]-])")


def cases(*options):
    """Return each guest test's name, without its kernel, and its back end."""
    listing = host.run([sys.executable, "-m", "pytest", "--collect-only", "-q",
                        "--full", "--matrix", *options,
                        host.TESTING / "guest"])
    found = []
    for line in listing.splitlines():
        if target := TARGET.search(line):
            _, profile, chosen = target.groups()
            found.append((TARGET.sub(profile, line, 1), chosen or "-ftrace"))
    return found


@pytest.mark.full
def test_costly_tests__still_run_on_every_back_end():
    usual, exhaustive = cases(), cases("--exhaustive")
    assert len(usual) < len(exhaustive)
    assert set(usual) == set(exhaustive)
