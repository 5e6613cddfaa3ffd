# SPDX-License-Identifier: GPL-2.0
"""Build ids in the dump, and the source lines that kprof finds by them."""

import json
import re
import subprocess

import pytest

from clients import Driver, load_memory
from harness import host
from profiler import DUMP, load

SOURCE = host.TESTING / "fixture/memory/kp_memory.c"


def build_id(path):
    return re.search(r"Build ID: (\w+)", host.run(["readelf", "-n", path]))[1]


def line_of(text):
    source = SOURCE.read_text()
    return source[:source.index(text)].count("\n") + 1


def read(guest, kprof_path, *arguments):
    """Run the host's kprof on the guest's dump, as on another machine."""
    return json.loads(subprocess.run(
        [kprof_path, *arguments, "--json", "--symbols", guest.build.symbols,
         "-"], input=guest.read(DUMP), text=True, check=True,
        stdout=subprocess.PIPE).stdout)


def test_build_ids__outlast_a_module_that_is_rebuilt(guest):
    profiler, memory = load_memory(guest)
    module = guest.build.products / "modules/kp_memory.ko"
    first, second = build_id(module), "5a" * 20
    (guest.share / "rebuilt.ko").write_bytes(module.read_bytes().replace(
        bytes.fromhex(first), bytes.fromhex(second)))

    def builds():
        dump = profiler.dump()
        return ({build.module: build.build_id for build in dump["build"]},
                {site.events: site.build_id for site in dump["site"]
                 if site.at.startswith("pmm_")})

    # No dump is taken while the first build is loaded.
    memory("leak 3 512", "kfree")
    guest.run("rmmod kp_memory")
    modules, sites = builds()
    assert (modules["kp_memory"], sites) == (first, {3: first})
    notes = guest.run("od -An -v -tx1 /sys/kernel/notes").stdout
    assert "474e5500" + modules[""] in "".join(notes.split())
    assert len(modules[""]) == 40

    guest.run("insmod /run/share/rebuilt.ko")
    memory("leak 5 512", "kfree")
    modules, sites = builds()
    assert (modules["kp_memory"], sites) == (second, {3: first, 5: second})


@pytest.mark.one_kernel
def test_leak__has_its_line_after_its_module_has_gone(guest, kprof_path):
    memory = Driver(guest, "kp_memory", careless=1)
    load(guest, fixture=False, filter="pmm_*", track="slab")
    memory("leak 2 512")
    expected = {2: line_of("kmalloc(arg[1], GFP_KERNEL) :")}

    def lines():
        return {row["live_count"]: row["line"]
                for row in read(guest, kprof_path, "leaks")["leaks"]
                if (row["file"] or "").endswith("/kp_memory.c")}

    assert lines() == expected
    guest.run("rmmod kp_memory")
    assert lines() == expected
    function, = read(guest, kprof_path, "report")["functions"]
    assert function["line"] == line_of("int pmm_leak(")
