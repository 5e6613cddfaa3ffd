# SPDX-License-Identifier: GPL-2.0
"""Every kernel that the tests know, by name."""

import functools

from . import host, source, stock
from .kernel import Kernel

NAMES = stock.NAMES + source.NAMES
DEFAULT = "6.12"


@functools.cache
def get(name: str) -> Kernel:
    """Return the named kernel, fetching or building it the first time."""
    if name in stock.NAMES:
        return stock.get(name)
    if name in source.NAMES:
        return source.get(name)
    raise host.HarnessError(
        f"no kernel is called {name!r}; there are: {', '.join(NAMES)}")
