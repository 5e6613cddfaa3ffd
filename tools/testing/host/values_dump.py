# SPDX-License-Identifier: GPL-2.0
"""A dump with errors and a split."""

from kprof_dumps import NASTY, Dump

_OPEN = ("__x64_sys_open", "open")


def _add_errors(dump, times):
    def error(path, errno, count, below=None, **more):
        return dump.add("error", id=len(dump.records) + 1, errno=errno,
                        node=dump.node(*path)["id"], count=count * times,
                        **{"from": below["id"]} if below else {}, **more)

    invalid = error((*_OPEN, "check"), 22, 5)
    error(_OPEN[:1], 22, 3, error(_OPEN, 22, 3, invalid))
    missing = error((*_OPEN, "check"), 2, 6)
    error(_OPEN[:1], 5, 4, error(_OPEN, 5, 4, missing, at_once=1))
    error(("worker",), 517, 1, error(("worker", "void", "deep"), 517, 1,
                                     guessed=1))


def _add_splits(dump, times):
    for number, (calls, fields) in enumerate((
            (6, dict(kind="number", value=512, symbol="O_BIG")),
            (2, dict(kind="text", value=NASTY)),
            (1, dict(kind="other", value="[other]"))), 1):
        calls *= times
        dump.add("split", id=number, function=dump.function("open")["id"],
                 key="flags", calls=calls, self_ns=50 * calls,
                 total_ns=150 * calls, min_ns=150, max_ns=150, **fields)
        dump.add("split_bucket", split=number, lo=128, hi=159, count=calls)
        for path, self_ns, total_ns in ((_OPEN, 50, 150),
                                        ((*_OPEN, "check"), 100, 100)):
            dump.add("split_node", split=number, node=dump.node(*path)["id"],
                     calls=calls, self_ns=self_ns * calls,
                     total_ns=total_ns * calls)


def values_dump(times=1):
    """Return a snapshot after so many rounds of the same calls."""
    dump = Dump(time_ns=(2 + times) * 10**9)
    dump.call("__x64_sys_open", 10, ("open", 50, ("check", 100)),
              times=10 * times)
    dump.call("worker", 10, ("void", 10, ("deep", 10)), times=times)
    _add_errors(dump, times)
    _add_splits(dump, times)
    dump.add("setting", name="errors", value=1)
    dump.add("setting", name="split",
             value="function=open;key=flags;from=arg2;type=unsigned")
    return dump
