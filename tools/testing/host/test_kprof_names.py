# SPDX-License-Identifier: GPL-2.0
"""What a name means in a saved profile, and what rules fell short of."""

import pytest

from kprof_dumps import Dump

GETPID = "__x64_sys_getpid,__ia32_sys_getpid"
CALLED = ["f.isra.0", "f.part.0", "fx", "__kmalloc_noprof", "__do_sys_getpid",
          "vfs_write", ("wg_xmit", "wireguard", 0),
          ("wg_write.constprop.0", "wireguard", 0), ("show", "dm_crypt", 0),
          ("show", "dm_crypt", 1), ("show", "ext4", 0)]


@pytest.fixture
def named(tmp_path):
    dump = Dump()
    dump.call("top", 1, *[(key, 5) for key in CALLED])
    dump.function("__do_sys_getpid")["aliases"] = GETPID
    dump.add("skipped", name="panic", reason="it hides", always=1)
    return dump.save(tmp_path / "named.dump")


@pytest.mark.parametrize("text, meant", [
    ("f", "f.isra.0 f.part.0"),
    ("f.part.0", "f.part.0"),
    ("__kmalloc", "__kmalloc_noprof"),
    ("__x64_sys_getpid", "__do_sys_getpid"),
    ("__x64_sys_*,!__ia32_*", "__do_sys_getpid"),
    ("fx,*_sys_*,!__x64_sys_get*", "fx"),
    ("wg_*", "wg_xmit wg_write.constprop.0"),
    ("*_write", "vfs_write wg_write.constprop.0"),
    ("*write*:mod:!*", "vfs_write"),
    ("*write*:mod:vmlinux", "vfs_write"),
    (":mod:wireguard !wg_write", "wg_xmit"),
    ("show", "show show#2 show"),
    ("show:mod:dm-crypt", "show show#2"),
    ("show [ext4], fx", "show fx"),
    ("show#2 [dm_crypt]", "show#2"),
])
def test_every_command__takes_the_same_names(kprof, named, text, meant):
    callers = kprof.json("report", "--callers", text, named)["callers"]
    assert sorted(row["function"].split()[0] for row in callers) == \
        sorted(meant.split())
    compared = kprof.json("diff", "-f", text, named, named)["functions"]
    assert sorted(row["name"] for row in compared) == \
        sorted(name.partition("#")[0] for name in meant.split())


def test_a_name_that_selects_nothing__gets_its_cause(kprof, named):
    for text, cause in (("kmalloc", "Near names: __kmalloc_noprof"),
                        ("zz_*", "nothing that was hooked matches"),
                        ("panic", "not hooked, since it hides")):
        assert cause in kprof.error("report", "--callers", text, named)


def save(kprof, name, *calls, aliases=None):
    dump = Dump()
    dump.call("steady", 1000, times=10)
    for call in calls:
        dump.call(*call, times=10)
        if aliases:
            dump.function(call[0])["aliases"] = aliases
    return dump.save(kprof.directory / name)


@pytest.mark.parametrize("old, new, wanted", [
    (("f.isra.0", 100), ("f.constprop.0", 1000), "f"),
    (("f.isra.0", 100), ("f.constprop.0", 1000), "f.isra.0"),
    (("f", 100), ("f_noprof", 1000), "f"),
    (("f", 100), ("f", 10, ("f.part.0", 990)), "f"),
    (("f", 10, ("f.part.0", 90)), ("f.isra.0", 1000), "f"),
    (("f", 100), (("f", "ext4", 0), 1000), "f"),
    (("__do_sys_getpid", 100), ("__ia32_sys_getpid", 1000), "__x64_sys_*"),
])
def test_gate__follows_a_renamed_function(kprof, old, new, wanted):
    aliases = GETPID if "_sys_" in wanted else None
    dumps = save(kprof, "a", old, aliases=aliases), save(kprof, "b", new)
    for options in (), ("-f", wanted):
        result = kprof.run("diff", "--fail-over", "5%", *options, *dumps,
                           status=1)
        assert "1 function rose" in result.stderr
        assert "so this matches" in result.stderr
    row, = kprof.json("diff", "-f", wanted, *dumps)["functions"]
    assert [row[key] for key in ("before_ns", "after_ns", "before_calls",
                                 "after_calls")] == [100, 1000, 10, 10]
    assert "so this matches" in kprof.run("html", *dumps).stderr


def test_gate__keeps_apart_what_is_not_renamed(kprof):
    clones = ("f.isra.0", 100), ("f.isra.1", 5000)
    before = save(kprof, "a", *clones, (("show", "ext4", 0), 100))
    after = save(kprof, "b", *clones, (("show", "xfs", 0), 900))
    assert len(kprof.json("diff", before, after)["functions"]) == 5
    assert "could not compare show [ext4] (only before), show [xfs] (only " \
        "after)" in kprof.run("diff", "--fail-over", 5, before, after).stderr
    for name in "show", "misspelt":
        assert f"cannot judge {name}" in kprof.run(
            "diff", "--fail-over", 5, "-f", f"steady,{name}", before, after,
            status=1).stderr


SKIPPED = {"__traceiter_ext4_sync": ("it runs probes", 1),
           "warn_alloc": ("it hides", 1), "tcp_nine": ("it has no exit", 0)}


@pytest.mark.parametrize("rules, hooked, skipped, fails, said", [
    ("*", "f", "__traceiter_ext4_sync warn_alloc", False, None),
    ("*ext4*", "ext4_sync", "__traceiter_ext4_sync", False, None),
    ("*", "f", "warn_alloc tcp_nine", False, "tcp_nine, since it has no exit"),
    ("tcp_*", "tcp_a", "tcp_nine", True, "tcp_nine, since"),
    ("* warn_alloc", "f", "warn_alloc", True, "warn_alloc, since it hides"),
    ("__traceiter_*", "", "__traceiter_ext4_sync", True, "since it runs"),
    ("!vfs_read", "", "", True, "only rules that take functions out"),
    ("vfs_read !vfs_*", "", "", True, "later rules take out all"),
    ("f :mod:xsf", "f", "", True, ":mod:xsf selected nothing, since it is so"),
])
def test_rules_that_fall_short__are_reported(kprof, rules, hooked, skipped,
                                             fails, said):
    dump = Dump()
    dump.add("setting", name="enable", value=1)
    for text in rules.split():
        dump.add("rule", list="filter", text=text)
    if ":mod:" in rules:
        dump.add("unmatched", text=":mod:xsf", waiting=1, reason="it is so")
    for name in hooked.split():
        dump.call(name, 10)
    for name in skipped.split():
        dump.add("skipped", name=name, reason=SKIPPED[name][0],
                 always=SKIPPED[name][1])
    path = dump.save(kprof.directory / "a.dump")
    kprof.run("merge", "-o", "twice.dump", path,
              dump.save(path.with_name("b.dump")))
    for each in path, "twice.dump":
        text = kprof.run("report", "--strict", each, status=int(fails)).stdout
        lines = kprof.json("report", each)["not_hooked"]
        assert len(lines) == text.count("Not hooked") == bool(said)
        assert not said or (said in text and said in lines[0])
        assert "No hooked function was called" not in text
