# SPDX-License-Identifier: GPL-2.0
"""References that a pair of functions counts, in the module and in kprof."""

import json
import re
import shlex

import pytest

import recording
from clients import Driver, by_path, sites
from harness import host
from live_kprof import kprof, kprof_json, settings
from profiler import load

pytestmark = pytest.mark.one_kernel

GET = "function=pmp_get;module=kp_pairs;from=arg1;type=pointer;acquires=g/p"
PUT = "function=pmp_put;module=kp_pairs;from=arg1;type=pointer;releases=g/p"
FILES = "function=fget;from=ret;type=pointer;acquires=fget/fput " \
    "function=fput;from=arg1;type=pointer;releases=fget/fput"


def start(guest, **parameters):
    driver = Driver(guest, "kp_pairs")
    return load(guest, fixture=False, **parameters), driver


def doubts(dump):
    return (dump.metrics["pair_releases_ignored"],
            dump.metrics["pair_releases_guessed"])


def on_a_file(driver, *commands):
    """Return a script that opens a file as 5, and closes it by exiting."""
    # On 7.3 a close calls fput_close(). Reading the link still calls fput().
    return "sh -c " + shlex.quote("; ".join(
        ["exec 5</proc/version", *map(driver.words, commands),
         "readlink /proc/$$/fd/5 >/dev/null"]))


@pytest.mark.kasan
def test_pair__counts_references_by_call_site(guest):
    profiler, driver = start(guest, filter="pmp_*")
    profiler.set(pair=f"{GET} {PUT}")
    # This one makes twins, and has no pair.
    other = recording.create(guest, filter="pmp_get,pmp_put")
    driver("drop 0 3", "hold 0 500", "hold 1 1", "use 0 100", "drop 0 498")
    dump = profiler.dump()
    dump.check_ledger()
    assert not dump.losses() and doubts(dump) == (0, 0)
    (site,) = [site for site in sites(dump, "g/p") if site.value]
    assert (site.value, site.live, site.peak, site.total, site.largest) == \
        (3, 2, 501, 501, 500)
    assert (site.at.split("+")[0], site.module, dump.path(site.node)) == \
        ("pmp_hold", "kp_pairs", "pmp_hold")
    assert not other.dump()["site"]
    other.close()

    # Both sites hold the object. So far, pmp_drop() has answered pmp_hold().
    driver("leak 2 7", "hold 2 4", "drop 2 4")
    dump = profiler.dump()
    assert by_path(dump, "g/p") == {"pmp_hold": 3, "pmp_use": 7}
    assert doubts(dump) == (0, 4)

    # What is held outlasts a reset, and can still be given back.
    profiler.set(reset=1)
    driver("drop 1 2")
    assert by_path(profiler.dump(), "g/p") == {"pmp_hold": 2, "pmp_use": 7}

    # Only BTF says that the result is a bool.
    if not guest.run("test -e /sys/kernel/btf/kp_pairs", check=False).status:
        driver("hold 3 5")
        assert profiler.dump().metrics["g/p_live_refs"] == 9

    assert "pair needs" in profiler.refusal("timing", "off")
    for text, cause in (
            (GET, "no function releases g/p"),
            (f"{GET} {GET} {PUT}", "only one thing"),
            (f"{GET} {PUT.replace('arg1', 'ret')}", "arg1 to arg6"),
            (f"{GET} {PUT}".replace("g/p", "slab"), "with a slash"),
            (FILES.replace("=fget;", "=fgot;"), "no function fgot")):
        assert cause in profiler.refusal("pair", text)
    assert profiler.dump().metrics["g/p_live_refs"] == 9
    profiler.set(pair="")
    metrics = profiler.dump().metrics
    assert metrics["g/p_live_refs"] == metrics["g/p_live_count"] == 0


def test_pair__a_close_does_not_hide_a_leaked_fget(guest):
    profiler, driver = start(guest, filter="pmp_*")
    profiler.set(pair=FILES)
    guest.run(on_a_file(driver, "use_file 5 20", "leak_file 5 1", "defer 5",
                        "leak_file 99 2"))
    dump = profiler.dump()
    dump.check_ledger()
    assert by_path(dump, "fget/fput") == {"pmp_use_file": 1}
    assert dump.metrics["fget/fput_total_refs"] == 22
    assert doubts(dump)[0] > 0
    # The rest of the machine calls fput() too, and no rule asks for that.
    assert dump.calls()["fput"] == 21


def test_pair__covers_an_exit_function(guest):
    profiler, driver = start(guest, filter=":mod:kp_pairs")
    profiler.set(pair=f"{FILES} {GET} {PUT}")
    guest.run(on_a_file(driver, "leak_file 5 3"))
    assert profiler.dump().metrics["fget/fput_live_refs"] == 3
    guest.write(f"{driver.parameters}/leak_at_exit", "1")
    guest.rmmod("kp_pairs")
    dump = profiler.dump()
    assert dump.metrics["fget/fput_live_refs"] == 0
    (site,) = sites(dump, "g/p")
    assert (site.value, site.module) == (1, "kp_pairs")
    assert site.at.split("+")[0] == dump.path(site.node) in \
        ("pairs_exit", "cleanup_module")


def through_kprof(test):
    for mark in (pytest.mark.host, pytest.mark.full,
                 pytest.mark.backends("auto"),
                 pytest.mark.kernels("6.1", "6.12", "7.3")):
        test = mark(test)
    return test


@through_kprof
def test_kprof_record__finds_a_leaked_fget_among_all_functions(guest):
    profiler, driver = start(guest)
    before = settings(profiler)
    text = kprof(guest, "record --pair fget:ret,fput:file "
                 "--pair fget_raw:ret,fput:file -- " +
                 on_a_file(driver, "use_file 5 9", "leak_file 5 2"),
                 timeout=300).stdout
    assert settings(profiler) == before
    assert "pair fget:ret fput:file fget_raw:ret" in text
    assert "Not counted: " in text and "Record with -a" in text
    (row,) = [row for row in kprof_json(guest, "leaks", "kprof.dump")["leaks"]
              if row["module"] == "kp_pairs"]
    assert (row["counter"], row["live"], row["live_count"], row["total"]) == \
        ("fget/fput", 2, 1, 2)
    assert re.fullmatch(r"pmp_use_file\+0x\w+", row["at"])


@through_kprof
def test_kprof_leaks__gives_the_line_of_a_leaked_fget(guest):
    _, driver = start(guest)
    source = host.TESTING / "fixture/values/kp_pairs.c"
    options = "--module kp_pairs --pair fget:ret,fput:file --wait 0.1 " \
        f"--counter fget/fput --symbols {guest.build.symbols}/kp_pairs.ko"
    found = json.loads(kprof(
        guest, f"leaks {options} --json -o kprof.dump -- " +
        on_a_file(driver, "use_file 5 9", "defer 5", "leak_file 5 1"),
        status=1, timeout=300).stdout)
    (row,) = found["leaks"]
    assert (found["verdict"], row["live"]) == ("leak", 1)
    assert row["file"].endswith(source.name)
    assert "the line that leaks" in \
        source.read_text().split("\n")[row["line"] - 1]
    text = kprof(guest, "leaks --counter fget/fput kprof.dump").stdout
    assert "fget/fput: 1 refs live in 1 object" in text
    assert "-a records every task" not in text


@through_kprof
def test_kprof_record__balances_the_journal_of_ext4(guest):
    """Each transaction handle that ext4 starts, it stops."""
    guest.modprobe("loop", "ext4")
    guest.run("""mkdir mnt; truncate -s 16M image; /sbin/mkfs.ext4 -q image
        mount -o loop image mnt""", host=True)
    load(guest, fixture=False)
    kprof(guest, "record -q -a -f '*:mod:ext4' "
          "--pair jbd2__journal_start:ret,jbd2_journal_stop:handle "
          "-- sh -c 'for n in 1 2 3 4 5; do echo $n >mnt/$n; done; "
          "sync; rm mnt/?; umount mnt'", timeout=300)
    rows = kprof_json(guest, "metrics", "-a -m 'jbd2*' kprof.dump")["changes"]
    totals = {row["name"].split("stop_")[-1]: row["value"] for row in rows}
    assert totals["live_refs"] == 0 and totals["total_refs"] >= 15
