# SPDX-License-Identifier: GPL-2.0
"""Read kernel logs, and find the lines that must fail a test."""

import re
from collections.abc import Iterable

_PROBLEM = re.compile("|".join((
    r"\bWARNING:", r"\bBUG\b", r"\bOops\b", r"\bUBSAN:", r"Kernel panic",
    r"general protection fault", r"Internal error:", r"Unable to handle",
    r"detected (expedited )?stall", r"kthread starved",
    r"blocked for more than", r"register non-static key",
    r"\[ ftrace bug \]", r"new suspected memory leaks")))


def problems(log: str, allowed: Iterable[str] = ()) -> list[str]:
    """Return the lines that report a fault and match no allowed pattern."""
    return [line for line in log.splitlines() if _PROBLEM.search(line) and
            not any(re.search(pattern, line) for pattern in allowed)]


def from_kmsg(records: bytes) -> str:
    """Turn records of /dev/kmsg into what dmesg would print."""
    return "".join(
        f"[{int(micros) / 1e6:12.6f}] " + text.replace("\\x0a", "\n") + "\n"
        for micros, text in re.findall(r"^\d+,\d+,(\d+),[^;]*;(.*)$",
                                       records.decode(errors="replace"), re.M))


def excerpt(log: str, lines: int = 120) -> str:
    """Return the log from just before its first fault, or else its end."""
    every = log.splitlines()
    first = next((number - 10 for number, line in enumerate(every)
                  if _PROBLEM.search(line)), len(every) - lines)
    return "\n".join(every[max(first, 0):][:lines])
