# SPDX-License-Identifier: GPL-2.0
"""What errors, splits, conditions and pairs add to a call."""

import re

from harness.guest import Guest

from .framework import Bench, Unit, numbers, part, require
from .script import GETPPID, one_call

_CALLS = 2000
_NAME = "task->real_parent->comm"


def _best(output: str) -> int:
    return numbers(output)["best_ns"]


def _added(guest: Guest, options: str, *records: str) -> int:
    """What recording adds to getppid(). The dump must have such records."""
    load = f"syscall_loop getppid {_CALLS}"
    bare = _best(guest.run(load, host=True).stdout)
    hooked = _best(guest.run(f"kprof record -q -a {options} -- {load}",
                             timeout=600, host=True).stdout)
    dump = guest.read("/tmp/kprof.dump")
    for record in records:
        counts = re.findall(
            rf"^{record} .*?\b(?:calls|value)=(\d+)(?: self|$)", dump, re.M)
        require(max(map(int, counts), default=0) >= _CALLS,
                f"no {record} has the calls of: {options}")
    return hooked - bare


@part("values", ("6.1", "6.12"))
def values(bench: Bench) -> None:
    """Added to a call by errors=1, --split, --when and --pair."""
    def report(name: str, cost: int, most: int | None = None) -> None:
        bench.figure(name, cost, Unit.INSTRUCTIONS, at_most=most)

    hook = f"-f {GETPPID}"
    counted = rf"function id=\d+ name={GETPPID}"
    with bench.guest() as guest:
        # This has one histogram. One for each value would cost more.
        theirs = one_call(guest, "bpftrace").added
        guest.insmod()
        plain = _added(guest, hook, counted)
        report("a call, with all of these off", plain, 141)
        report("errors=1, beyond that, if the call succeeds",
               _added(guest, f"{hook} --errors", counted) - plain, 12)
        report("a call while another function is split",
               _added(guest, f"{hook} --split vfs_write:count", counted),
               plain)
        for name, key in (("an argument", "type"), ("the result", "ret"),
                          ("text behind two pointers", _NAME)):
            cost = _added(guest, f"--split '{GETPPID}:{key}'", "split")
            report(f"a call split by {name}", cost, 600)
            bench.figure("bpftrace, against that", theirs / cost, Unit.TIMES,
                         at_least=3)
        report("a call that --when takes",
               _added(guest, f"{hook} --when '{GETPPID}:type >= 0'", counted))
        report("a call that --when leaves out",
               _added(guest, f"{hook} --when '{GETPPID}:type > 9'",
                      r"metric id=\d+ name=calls_out_of_scope"))
        report("a call that gets and puts a reference for --pair",
               _added(guest, f"--pair {GETPPID}:task,{GETPPID}:task", counted))
