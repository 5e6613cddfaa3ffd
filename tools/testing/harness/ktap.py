# SPDX-License-Identifier: GPL-2.0
"""Judge the kernel log of a KUnit run.

The kernel's kunit.py would pass a log with a lockdep report in it, or one
that lacks a whole suite.
"""

import dataclasses
import re
from collections.abc import Iterable

from . import klog
from .tally import Tally

# A suite's result is not indented, a case's by four, a parameter's by eight.
_RESULT = re.compile(r"(    )?(ok|not ok) \d+ (\S+)( # SKIP.*)?")
_TIMESTAMP = re.compile(r"^\[ *\d+\.\d+\] ")


@dataclasses.dataclass
class Verdict:
    suites: dict[str, Tally] = dataclasses.field(default_factory=dict)
    details: list[str] = dataclasses.field(default_factory=list)
    faults: list[str] = dataclasses.field(default_factory=list)

    @property
    def tally(self) -> Tally:
        return sum(self.suites.values(), Tally(failed=len(self.faults)))


def judge(log: str, expected: Iterable[str]) -> Verdict:
    """Count the cases in log; each suite of expected must be among them."""
    verdict = Verdict()
    cases = Tally()
    said: list[str] = []
    for line in log.splitlines():
        line = _TIMESTAMP.sub("", line)
        said.append(line)
        result = _RESULT.match(line)
        if not result:
            if line.startswith("    # Subtest: "):
                said = []
            continue
        is_case, outcome, name, skip = result.groups()
        if outcome == "not ok" and (is_case or not cases.failed):
            cases.failed += 1
            verdict.details += said
        elif is_case and skip:
            cases.skipped += 1
            verdict.details.append(line)
        elif is_case:
            cases.passed += 1
        if not is_case:
            verdict.suites[name] = cases
            cases = Tally()
        said = []

    verdict.faults += [f"suite {name} did not run to its end"
                       for name in expected if name not in verdict.suites]
    verdict.faults += [f"suite {name} ran no test"
                       for name, tally in verdict.suites.items()
                       if tally == Tally()]
    if not verdict.suites:
        verdict.faults.append("no suite ran")
    verdict.faults += [f"the kernel logged a fault: {line}"
                       for line in klog.problems(log)[:1]]
    return verdict
