# SPDX-License-Identifier: GPL-2.0
"""Fixtures of the tests that run kprof on saved dumps."""

import pytest

from kprof_dumps import Kprof, rich_dump


@pytest.fixture
def kprof(kprof_path, tmp_path):
    return Kprof(kprof_path, tmp_path)


@pytest.fixture
def rich(tmp_path):
    return rich_dump().save(tmp_path / "rich.dump")
