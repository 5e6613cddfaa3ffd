# SPDX-License-Identifier: GPL-2.0
"""Errors, --split and --when, in the module and through kprof."""

import collections
import csv
import json
import re
import shlex

import pytest

import recording
import released
from live_kprof import kprof, kprof_json, saved, settings
from profiler import Profiler, load

RUN = "/sys/module/kp_values/parameters/run"
SIZE = "function=pmv_sized;module=kp_values;key=size;from=arg1;" \
    "type=signed;bits=32"
RESULT = "function=pmv_sized;module=kp_values;from=ret;type=signed"
ADDRESS = re.compile(r"ffff[0-9a-f]{12}|1844\d{16}|-\d{10,}")


def run(*commands):
    return "\n".join(f"echo {command} >{RUN}" for command in commands)


def calling(*commands):
    return "-- sh -c " + shlex.quote(run(*commands))


def start(guest, **parameters):
    guest.insmod("kp_values")
    return load(guest, fixture=False, **parameters)


def has_types(guest):
    return not guest.run("test -e /sys/kernel/btf/kp_values",
                         check=False).status


def need_types(guest):
    if not has_types(guest):
        pytest.skip("modules that are built for this kernel get no BTF")


def chains(dump):
    """Return the counts of the errors, as "outer:ERRNO<inner:ERRNO"."""
    def chain(error):
        name = dump.path(error.node).split(";")[-1].removeprefix("pmv_")
        below = error["from"] and dump.by_id["error"][error["from"]]
        return f"{name}:{error.errno}{'?' * error.guessed}" + \
            (f"<{'!' * error.at_once}{chain(below)}" if below else "")

    counts = collections.Counter()
    for error in dump["error"]:
        counts[chain(error)] += error.count
    return dict(counts)


def values(dump, name="pmv_sized"):
    function = dump.function(name)
    return {str(split.value): split.calls
            for split in dump.find("split", function=function.id)
            if split.calls}


def below(dump, value):
    """Return the calls on each path of one value's tree."""
    split = dump.one("split", value=value)
    calls = collections.Counter()
    for part in dump.find("split_node", split=split.id):
        calls[dump.path(part.node)] += part.calls
    return dict(calls)


def check_sums(dump, name="pmv_sized"):
    """The values add up to the function, and each histogram to its value."""
    function = dump.function(name)
    splits = dump.find("split", function=function.id)
    assert sum(split.calls for split in splits) == function.calls == \
        sum(bin.count for bin in dump.find("bucket", function=function.id))
    assert sum(split.total_ns for split in splits) == \
        pytest.approx(function.total_ns, abs=2 * len(splits), rel=0.01)
    for split in splits:
        assert split.calls == sum(
            bin.count for bin in dump.find("split_bucket", split=split.id))


@pytest.mark.other_builds
def test_errors__follow_each_errno_to_where_it_began(guest):
    profiler = start(guest, filter="pmv_*", errors=1)
    # A second recording makes twins, and must count no errors itself.
    for other in (None, recording.create):
        other = other and other(guest, filter="pmv_fail,pmv_store")
        dump = profiler.record(run("errors 50"))
        dump.check_ledger()
        assert not dump.losses()
        found = chains(dump)
        if not has_types(guest):
            assert found["pass_pointer:19?<fail_pointer:19?"] == 50
            assert all(error.guessed for error in dump["error"])
            continue
        assert found == dict.fromkeys([
            "fail_pointer:19", "pass_pointer:19<fail_pointer:19", "fail:11",
            "fail:2", "convert:5<!fail:2", "fail:16", "fail_later:34<fail:16",
            "fail:24", "clean_up:9", "unwind:24<fail:24", "fail:30",
            "through_void:30<fail:30", "fail:122",
            "through_null:12<!fail:122", "short:7"], 50)
        assert dump.calls()["pmv_void"] == 50
    assert not other.dump()["error"]

    row = profiler.report().table("errno", "reached")[0]
    assert (row.count, row.handled) == (50, 0)
    again = "EAGAIN" if "SYMBOLIC_ERRNAME" in guest.kernel.config else 11
    assert {"count": 50, "errno": again, "handled": 1,
            "guessed": int(not has_types(guest)), "reached": "pmv_fail",
            "path": "pmv_handle;pmv_fail"} in \
        profiler.report().table("errno", "reached")
    assert "errors=1 needs" in profiler.refusal("timing", "rotate")
    profiler.set(errors=0, timing="off")
    assert "errors=1 needs" in profiler.refusal("errors", 1)
    profiler.set(timing="all")
    assert not profiler.record(run("errors 1"))["error"]


@pytest.mark.one_kernel
@pytest.mark.kcfi
def test_split__keeps_figures_and_trees_apart(guest):
    profiler = start(guest, filter="pmv_small,pmv_big")
    profiler.set(split=SIZE)
    dump = profiler.record(run("sizes 200"))
    dump.check_ledger()
    check_sums(dump)
    assert values(dump) == {"8": 400, "-3": 200, "4096": 200}
    assert dump.path_calls() == {"pmv_sized": 800, "pmv_sized;pmv_small": 600,
                                 "pmv_sized;pmv_big": 200}
    assert below(dump, 4096) == {"pmv_sized": 200, "pmv_sized;pmv_big": 200}
    assert below(dump, 8) == {"pmv_sized": 400, "pmv_sized;pmv_small": 400}
    # The time that it takes to read the value is not in the call's.
    slack = 40 if profiler.backend == "ftrace" else 200
    assert dump.one("split", value=8).total_ns / 400 == \
        pytest.approx(115, abs=slack)
    assert dump.one("split", value=4096).total_ns / 200 == \
        pytest.approx(10015, abs=slack)

    # A change of filter folds the CPU's sums, and a second recording has
    # values of its own.
    other = recording.create(guest, split=RESULT)
    guest.run(run("sizes 100"))
    check_sums(dump := profiler.quiet_dump())
    assert values(dump) == {"8": 600, "-3": 300, "4096": 300}
    assert values(other.quiet_dump()) == {"8": 200, "-22": 100, "4096": 100}
    other.close()

    for timing in ("all", "rotate", "off"):
        for split, odd in ((RESULT, "-22"), (SIZE, "-3")):
            profiler.set(timing=timing, split=split)
            check_sums(dump := profiler.record(run("sizes 200")))
            assert values(dump) == {"8": 400, odd: 200, "4096": 200}
    profiler.set(timing="all")

    check_sums(dump := profiler.record(run("many 1500")))
    assert values(dump)["[other]"] == 1500 - 1024 and len(values(dump)) == 1025

    # A call that is open at a reset goes on, without its value.
    profiler.set(split=SIZE.replace("pmv_sized", "pmv_nap"))
    dump = profiler.record(
        f"{run('nap 3')}\n({run('nap 40')}) & usleep 100000\n"
        "echo 1 >/sys/kernel/prof_metrics/reset; wait")
    dump.check_ledger()
    assert sum(values(dump, "pmv_nap").values()) + 1 == \
        dump.calls()["pmv_nap"] > 1


@pytest.mark.full
@pytest.mark.kasan
def test_split__survives_a_fault_while_it_reads(guest):
    """With lockdep, the fault must not leave interrupts marked as off."""
    profiler = start(guest)
    profiler.set(split="function=pmv_by_tag;module=kp_values;from=arg1;at=16;"
                 "type=text;bytes=4")
    # The dump leaves out empty text, which Dump then reads as 0.
    assert values(profiler.record(run("things 50")), "pmv_by_tag") == \
        {"abcd": 50, "x": 50, "0": 150, "[unreadable]": 100}


@pytest.mark.one_kernel
def test_when__records_only_inside_matching_calls(guest):
    profiler = start(guest, filter="pmv_*")
    for conditions, expected in (
            (["gt;value=8"], {"pmv_sized": 10, "pmv_big": 10}),
            (["lt;value=0"], {"pmv_sized": 10, "pmv_small": 10}),
            (["ge;value=-3", "le;value=8"],
             {"pmv_sized": 30, "pmv_small": 30}),
            (["and;value=4096", "ne;value=-3"],
             {"pmv_sized": 10, "pmv_big": 10}),
            (["eq;value=9"], {})):
        profiler.set(when=" ".join(f"{SIZE};op={op}" for op in conditions))
        dump = profiler.record(run("sizes 10", "errors 1"))
        dump.check_ledger()
        assert dump.calls() == expected, conditions
        assert dump.metrics["calls_out_of_scope"] > 80 - sum(expected.values())

    before = profiler.get("when")
    for name, text, cause in (
            ("split", "pmv_sized:size", "what kprof makes"),
            ("split", SIZE.replace("sized", "seized"),
             "no function pmv_seized"),
            ("split", f"{SIZE} {RESULT}", "only one way"),
            ("split", SIZE + ";shift=33", "from 0 to 32"),
            ("split", SIZE + ";at=" + "/".join("0" * 9), "at most 8 offsets"),
            ("when", RESULT + ";op=eq;value=0", "arg1 to arg6"),
            ("when", f"{SIZE};op=eq;value=-2130706432", "kernel address"),
            ("when", f"{SIZE};op=eq;value=1 " * 9, "limit is 8")):
        assert cause in profiler.refusal(name, text)
    assert (profiler.get("when"), profiler.get("split")) == (before, "")
    profiler.set(when="")
    assert profiler.record(run("sizes 1")).calls()["pmv_sized"] == 4


def through_kprof(test):
    for mark in (pytest.mark.host, pytest.mark.backends("auto"),
                 pytest.mark.kernels("6.1", "6.12", "7.3")):
        test = mark(test)
    return test


# The loop device holds only zeroes, so ext4_load_super() finds no magic.
_FAILURES = """
    bad_option 3
    /bin/busybox mount -t ext4 /dev/loop0 /tmp/mnt
    /bin/busybox mount -t ext4 -o no_such_option /dev/loop0 /tmp/mnt
    /bin/busybox cat /tmp/image/below
    /bin/busybox insmod /run/pm/modules/kp_failing.ko fail_init=1
    /bin/busybox insmod /run/pm/modules/kp_failing.ko
    false"""


@through_kprof
@pytest.mark.full
def test_kprof_errors__finds_the_origins_in_the_kernel(guest):
    guest.modprobe("loop", "ext4")
    guest.run("mkdir mnt; dd if=/dev/zero of=image bs=1k count=256; "
              "losetup /dev/loop0 image; cp $(which busybox) .")
    before = settings(load(guest, fixture=False))
    script = _FAILURES.replace("/bin/busybox", "/tmp/busybox")
    result = kprof(guest, f"errors --json -- /tmp/busybox sh -c '{script}'",
                   timeout=600)
    rows = json.loads(result.stdout)["errors"]
    assert settings(Profiler(guest)) == before

    def origins(outcome, errno, syscall=""):
        return {row["origin"]: row for row in rows if
                (row["outcome"], row["errno"], row["syscall"]) ==
                (outcome, errno, syscall)}

    (row,) = origins("syscall", "EINVAL", "setsockopt").values()
    assert (row["origin"], row["count"], row["guessed"]) == \
        ("tcp_sock_set_keepidle_locked", 3, False)
    assert row["path"][0] == row["reached"]
    assert row["path"][-2:] == ["do_tcp_setsockopt", row["origin"]]

    # ext4_load_super() is inlined into ext4_fill_super(), or has its own name.
    mounts = origins("syscall", "EINVAL", "mount")
    option = mounts.pop("vfs_parse_fs_param")
    assert option["cause_errno"] == "ENOPARAM"
    (row,) = mounts.values()
    assert re.fullmatch(r"(__)?ext4_(fill|load)_super(\..*)?", row["origin"])

    # link_path_walk() returns -ENOTDIR, and path_openat() makes it an ERR_PTR.
    (row,) = [row for row in rows if row["errno"] == "ENOTDIR"]
    assert row["origin"].startswith("link_path_walk")
    assert "do_filp_open" in row["path"] or "do_file_open" in row["path"]
    assert row["syscall"].startswith("open") and not row["inferred"]

    row = origins("syscall", "ENOSPC", "finit_module")["pmv_reserve"]
    assert row["path"][-3:] == ["do_one_initcall", "pmv_init", "pmv_reserve"]
    row = origins("probe", "ENXIO")["pmv_find_chip"]
    assert row["path"][-2] == "pmv_probe"

    handled = [row["handled"] for row in rows]
    assert handled == sorted(handled) and handled[-1] and not handled[0]
    text = kprof(guest, "errors -e einval").stdout
    assert re.search(r"Failed system calls:\n.*\n +3 +EINVAL +setsockopt +"
                     r"tcp_sock_set_keepidle_locked\n +\S+ > ", text), text
    assert "ENOTDIR" not in text
    guest.run("losetup -d /dev/loop0")


@pytest.mark.full
@through_kprof
def test_kprof_split__reads_every_kind_of_value(guest):
    start(guest)
    need_types(guest)
    splits = {"pmv_by_name": "thing->next->next->next->next->next->name",
              "pmv_by_tag": "thing->tag", "pmv_by_colour": "arg1->colour",
              "pmv_by_bits": "thing->bits", "pmv_by_pointer": "thing",
              "pmv_by_address": "thing->address",
              "pmv_by_position": "pair.high", "pmv_sized": "log2(size)"}
    kprof(guest, "record -f 'pmv_*' --errors " + " ".join(
        f"--split '{name}:{key}'" for name, key in splits.items()) + " " +
        calling("things 2", "sizes 2"), timeout=300)
    found = collections.defaultdict(dict)
    rows = kprof_json(guest, "report", "--split kprof.dump")["splits"]
    for row in rows:
        assert row["key"] == splits[row["name"]]
        found[row["name"]][row["value"], row["kind"]] = row["calls"]

    bad = ("[unreadable]", "unreadable")
    hostile = '=1+1,"<b>\\\n\x1b'
    assert found["pmv_by_name"] == {
        ("[other]", "text"): 2, (hostile, "text"): 2, ("end", "text"): 2,
        (("0123456789" * 7)[:63] + "...", "cut"): 2, bad: 6}
    assert found["pmv_by_tag"] == {("abcd", "text"): 2, ("x", "text"): 2,
                                   ("", "text"): 6, bad: 4}
    assert found["pmv_by_colour"] == {
        ("PMV_BLUE", "enum"): 2, ("3", "number"): 2, ("PMV_RED", "enum"): 6,
        bad: 4}
    assert found["pmv_by_bits"] == {("-5", "number"): 2, ("31", "number"): 2,
                                    ("0", "number"): 6, bad: 4}
    assert found["pmv_by_position"] == {("3", "number"): 2}
    assert found["pmv_sized"] == {
        ("8-15", "range"): 4, ("[negative]", "range"): 2,
        ("4096-8191", "range"): 2}
    # An integer that holds an address is hidden as the pointer is.
    pointers = found["pmv_by_pointer"]
    assert pointers.pop(("0", "number")) == 2
    assert [kind for _, kind in pointers] == ["opaque"] * 6
    assert len(pointers.keys() & found["pmv_by_address"].keys()) == 1
    dump = saved(guest)
    assert not ADDRESS.search(dump.text)

    table = kprof(guest, "report --split --csv kprof.dump").stdout
    assert [row["value"][:9] for row in csv.DictReader(table.splitlines(True))
            if "1+1" in row["value"]] == ["'" + hostile[:8]]
    assert "\x1b" not in kprof(guest, "report --split kprof.dump").stdout
    tree = kprof_json(guest, "report", "--tree --value 4096-8191")["nodes"]
    assert [(row["name"], row["calls"]) for row in tree] == \
        [("pmv_sized", 2), ("pmv_big", 2)]

    # The released kprof skips the new records, and has the same figures.
    old = json.loads(guest.run(
        f"{released.kprof(guest)} report --tree --json /proc/net/prof_dump",
        host=True).stdout)
    assert {(row["name"], row["calls"]) for row in old["nodes"]} == \
        {(path.split(";")[-1], calls)
         for path, calls in dump.path_calls().items()}


@through_kprof
@pytest.mark.full
def test_kprof_when__resolves_names_or_refuses_them(guest):
    profiler = start(guest)
    need_types(guest)
    kprof(guest, "record -f 'pmv_*' --when 'pmv_by_tag:thing->tag == abcd' "
          "--when 'pmv_by_colour:thing->colour != PMV_RED' "
          "--when 'pmv_by_position:sixth<-6' " + calling("things 2"))
    dump = saved(guest)
    assert dump.calls() == {"pmv_by_tag": 2, "pmv_by_colour": 4,
                            "pmv_by_position": 2}
    assert dump.losses() == {"lost_conditions": 8}

    listed = kprof_json(guest, "list", "--args vfs_write")
    assert listed["signature"] == "ssize_t vfs_write(struct file *file, " \
        "const char *buf, size_t count, loff_t *pos)"
    kinds = {row["expression"]: row["kind"] for row in listed["expressions"]}
    assert [kinds[name] for name in ("buf", "count", "ret", "file->f_path")] \
        == ["text", "number", "number", "fields"]

    for option, cause in (
            ("--split vfs_wrote:count", "Near names: vfs_write"),
            ("--split vfs_write:cuont", "Near names: count"),
            ("--split 'vfs_write:file->f_path.dentyr'", "Near names: dentry"),
            ("--split 'vfs_write:file->f_path'", "Name one of its fields"),
            ("--split pmv_by_position:seventh", "first 6 registers"),
            ("--when 'vfs_write:count > -1'", "out of range"),
            ("--when 'pmv_by_colour:thing->colour == PMV_RAD'", "PMV_RED")):
        assert cause in kprof(guest, f"record {option} -- touch ran", 1).stderr
    guest.run("test ! -e ran")
    assert profiler.get("split") == profiler.get("when") == ""


_LOAD = "for size in 1 7 512 4096; do " \
    "/tmp/busybox dd if=/dev/zero of=/tmp/file$size bs=$size " \
    "count=$((size % 90 + 9)); done 2>/dev/null"


@through_kprof
@pytest.mark.full
def test_kprof_split__counts_as_bpftrace_does(guest):
    """Both watch the same run of the load."""
    guest.run("cp $(which busybox) .")
    guest.write("/tmp/load", _LOAD)
    load(guest, fixture=False)
    guest.write("/tmp/ours", """
        kprof record -q -f vfs_read --split ksys_write:ret \
            --split vfs_read:count \
            --split 'vfs_write:file->f_path.dentry->d_name.name' \
            -- /tmp/busybox sh /tmp/load""")
    result = guest.run(r"""
        bpftrace -f json -e '
            kfunc:vfs_read /comm == "busybox"/ {
                @count[args->count] = count(); }
            kfunc:vfs_write /comm == "busybox"/ {
                @name[str(args->file->f_path.dentry->d_name.name)] = count(); }
            kretfunc:ksys_write /comm == "busybox"/ { @ret[retval] = count(); }
        ' -c '/bin/sh /tmp/ours' """, host=True, timeout=900)
    assert "saved kprof.dump" in result.stderr, result.stderr
    theirs = {}
    for line in filter(None, result.stdout.splitlines()):
        if (message := json.loads(line))["type"] == "map":
            theirs.update(message["data"])
    dump = saved(guest)
    assert theirs["@name"]["file4096"] == 4096 % 90 + 9
    assert values(dump, "vfs_write") == theirs["@name"]
    assert values(dump, "ksys_write") == theirs["@ret"]
    # The reads of execve() are not those of vfs_read().
    assert values(dump, "vfs_read") == theirs["@count"]
