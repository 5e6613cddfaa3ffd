# SPDX-License-Identifier: GPL-2.0
"""Counts of results, which add up across KUnit, pytest and the linters."""

import dataclasses
from pathlib import Path
from xml.etree import ElementTree


@dataclasses.dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed,
                     self.skipped + other.skipped)

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"

    @classmethod
    def from_junit(cls, report: Path) -> "Tally":
        tally = cls()
        for case in ElementTree.parse(report).iter("testcase"):
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                tally.failed += 1
            elif "skipped" in outcomes:
                tally.skipped += 1
            else:
                tally.passed += 1
        return tally
