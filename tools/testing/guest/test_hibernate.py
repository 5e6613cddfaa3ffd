# SPDX-License-Identifier: GPL-2.0
"""A recording that is saved in a hibernation image, and resumed from it."""

import pytest

from loops import SLOW
from profiler import load

# What runs before, during and after the copying of the image.
FILTER = "pmf_*,hibernat*,swsusp_*,memory_bm_*,*saveable*,kernel_page_present"


@pytest.mark.full
@pytest.mark.costly
@pytest.mark.kernels("6.12", "7.3")     # 6.1's test_resume finds its swap busy
@pytest.mark.backends("auto", "fprobe")
def test_hibernation__keeps_the_ledger_balanced(guest):
    profiler = load(guest, filter=FILTER)
    profiler.fixture("tree 10")
    guest.hibernate(timeout=SLOW)
    profiler.fixture("tree 10")
    profiler.set(enable=0)
    dump = profiler.quiet_dump()
    assert dump.function("pmf_leaf").calls == 120
    assert dump.function("hibernate").calls == 1
    assert set(dump.losses()) <= {"lost_calls", "lost_unseen"}
