# SPDX-License-Identifier: GPL-2.0
"""Every kernel that the tests know, by name."""

import functools

from . import host, source, stock
from .kernel import Kernel

NAMES = stock.NAMES + source.NAMES
DEFAULT = "6.12"

# In "make test-full", these run only the tests that name them or have one of
# their markers. KASAN is several times slower, and few tests concern the rest.
OPT_IN = {"debug": ("kasan",),
          "frame-pointer": ("frame_pointer",),
          "clang": ("other_builds", "kcfi"),
          "hz1000": ("other_builds",),
          "7.3-arm64": ("other_builds",)}

# The kernels and back ends of "make test-full". fprobe changed in Linux 6.14.
MATRIX = (*((name, "auto") for name in NAMES if name != "profiler"),
          ("6.12", "fprobe"), ("7.3", "fprobe"), ("7.3-arm64", "fprobe"),
          ("6.12", "kretprobe"), ("arm64", "kretprobe"))


def costly_pairs(ftrace_on: str = DEFAULT) -> set[tuple[str, str]]:
    """Return where a costly test runs: once for each back end, and OPT_IN."""
    return {(ftrace_on, "auto"), ("7.3", "fprobe"), ("arm64", "auto"),
            ("arm64", "kretprobe"),
            *((name, "auto") for name in OPT_IN)}


@functools.cache
def get(name: str) -> Kernel:
    """Return the named kernel, fetching or building it the first time."""
    if name in stock.NAMES:
        return stock.get(name)
    if name in source.NAMES:
        return source.get(name)
    raise host.HarnessError(
        f"no kernel is called {name!r}; there are: {', '.join(NAMES)}")
