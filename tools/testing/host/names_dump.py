# SPDX-License-Identifier: GPL-2.0
"""A dump with build ids, aliases, clones and rules that fell short."""

from kprof_dumps import Dump


def names_dump():
    dump = Dump()
    dump.add("setting", name="enable", value=1)
    for text in "copy", "__x64_sys_*", "panic", "!f*:mod:!*", ":mod:xsf":
        dump.add("rule", list="filter", text=text)
    dump.add("unmatched", text=":mod:xsf", waiting=1, reason="it is absent")
    dump.add("skipped", name="panic", reason="it hides", always=1)
    dump.add("build", build_id="5a" * 20)
    dump.add("build", module="ext4", build_id="a5" * 20)
    dump.call("__do_sys_getpid", 10, ("copy", 20, ("copy.isra.0", 30)),
              (("show", "ext4", 1), 40), ("read_noprof", 50), times=3)
    dump.function("__do_sys_getpid")["aliases"] = \
        "__x64_sys_getpid,__ia32_sys_getpid"
    dump.add("counter", id=1, name="slab", kind="resource", unit="bytes")
    dump.add("site", counter=1, node=1, at="show+0x1f", module="ext4", size=64,
             build_id="11" * 20, events=1, live=1, value=8)
    return dump
