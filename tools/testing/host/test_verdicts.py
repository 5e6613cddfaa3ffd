# SPDX-License-Identifier: GPL-2.0
"""How the harness reads kernel logs and KUnit's results."""

import pytest

from harness import klog, ktap
from harness.tally import Tally

GOOD = """\
KTAP version 1
1..2
    # Subtest: stack
    1..2
    ok 1 push
        ok 1 first parameter
    ok 2 pop
ok 1 stack
[    1.500000]     # Subtest: tree
[    1.500000]     ok 1 grow
[    1.500000]     ok 2 merge # SKIP needs two CPUs
[    1.500000] ok 2 tree
"""


def test_judge__counts_the_cases_of_every_suite():
    assert ktap.judge(GOOD, ["stack", "tree"]).tally == Tally(3, 0, 1)


def test_judge__keeps_what_a_failed_case_said():
    log = GOOD.replace("    ok 2 pop\nok", "Expected 1\n    not ok 2 pop\n"
                       "not ok")
    verdict = ktap.judge(log, [])
    assert verdict.tally == Tally(2, 1, 1)
    assert "Expected 1" in verdict.details


@pytest.mark.parametrize("log, expected", [
    (GOOD, ["stack", "tree", "absent"]),
    (GOOD[:GOOD.rindex("[")], ["stack", "tree"]),
    (GOOD + "not ok 3 failed_in_init\n", []),
    (GOOD + "ok 3 empty\n", []),
    (GOOD + "WARNING: possible recursive locking detected\n", []),
    ("", []),
], ids=["missing", "cut", "init", "empty", "lockdep", "nothing"])
def test_judge__fails_without_a_failed_case(log, expected):
    assert ktap.judge(log, expected).tally.failed == 1


@pytest.mark.parametrize("line", [
    "WARNING: CPU: 0 PID: 1 at kernel/trace/ftrace.c:1 f+0x1/0x2",
    "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
    "kernel BUG at mm/slub.c:1!",
    "Oops: int3: 0000 [#1] PREEMPT SMP",
    "rcu: INFO: rcu_preempt self-detected stall on CPU",
    "INFO: rcu_tasks detected stalls on tasks:",
    "INFO: task rmmod:1 blocked for more than 120 seconds.",
    "UBSAN: shift-out-of-bounds in f.c:1:2",
])
def test_problems__finds_each_kind_of_report(line):
    log = f"DEBUG: loading out-of-tree module taints kernel.\n{line}\n"
    assert klog.problems(log) == [line]
