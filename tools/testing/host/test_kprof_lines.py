# SPDX-License-Identifier: GPL-2.0
"""Source lines, from objects that are built here as a module is: by ld -r."""

import lzma
import os
import re
import shutil
import socket
import subprocess

import pytest

from harness import host
from kprof_dumps import Dump
from test_html import browser, show

__all__ = ["browser", "show"]

HEADER = """
void *real_alloc(int size);
static inline __attribute__((always_inline)) void *kmalloc(int size)
{
    return real_alloc(size + 1);
}
"""

DRIVER = """
#include <linux/slab.h>
void *kept[4];
void poke(void);
void plain(void) /* plain */
{
    poke(); /* poke */
    kept[3] = 0;
}
static inline __attribute__((always_inline)) void helper(void)
{
    kept[0] = kmalloc(8); /* asks */
}
void probe(void)
{
    helper(); /* calls helper */
    kept[1] = 0;
}
int small(int x)
{
    return x * 3 + (kept[2] != 0);
}
int user(int x)
{
    return small(x) + 1;
}
static __attribute__((used)) int show(void) { return 1; } /* first show */
"""

OTHER = """
static __attribute__((used)) int show(void) { return 2; } /* second show */
"""


class Module:
    def __init__(self, directory, shift=0, flags=()):
        self.text = "\n" * shift + DRIVER
        self.source = directory / "drv/drv.c"
        self.path = directory / "drv/my-drv.ko"
        for name, text in {"kernel/include/linux/slab.h": HEADER,
                           "drv/drv.c": self.text,
                           "drv/other.c": OTHER}.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        host.run(["gcc", "-O2", "-g", "-fno-pie", *flags, "-r", "-nostdlib",
                  "-Wl,--build-id", "-Iinclude", "-o", self.path, self.source,
                  directory / "drv/other.c"], cwd=directory / "kernel")
        self.id = re.search(r"Build ID: (\w+)",
                            host.run(["readelf", "-n", self.path]))[1]

    def line(self, mark):
        return self.text[:self.text.index(f"/* {mark} */")].count("\n") + 1

    def after_call(self, function):
        code = host.run(["objdump", f"--disassemble={function}",
                         "--no-show-raw-insn", self.path])
        start = re.search(rf"(\w+) <{function}>:", code)[1]
        after = re.search(r"\tcall .*\n *(\w+):", code)[1]
        return f"{function}+{int(after, 16) - int(start, 16):#x}"

    def dump(self, *also):
        dump = Dump()
        dump.add("build", module="my_drv", build_id=self.id)
        dump.add("counter", id=1, name="slab", kind="resource", unit="bytes")
        for name in "plain", "probe":
            dump.call((name, "my_drv", 0), 100)
            for build in self, *also:
                dump.add("site", counter=1, module="my_drv", build_id=build.id,
                         node=dump.node((name, "my_drv", 0))["id"], value=8,
                         at=build.after_call(name), live=1, events=1, total=8)
        return dump


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return Module(tmp_path_factory.mktemp("built"))


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return Module(tmp_path_factory.mktemp("rebuilt"), 7, ["-gdwarf-4"])


@pytest.fixture
def saved(module, tmp_path):
    return module.dump().save(tmp_path / "a.dump")


def leak_lines(kprof, *arguments):
    return sorted(row["line"] or 0
                  for row in kprof.json("leaks", *arguments)["leaks"])


def test_site__is_the_line_of_the_call_with_its_inlined_callers(kprof, module,
                                                                saved):
    arguments = "leaks", "--symbols", module.path.parent, saved
    rows = {row["path"][0]: row for row in kprof.json(*arguments)["leaks"]}
    source = str(module.source)
    assert [rows["plain"][key] for key in ("file", "line", "inlined_in")] == \
        [source, module.line("poke"), []]
    assert [rows["probe"][key] for key in ("file", "line", "inlined_in")] == \
        [source, module.line("asks"),
         [dict(function="probe", file=source,
               line=module.line("calls helper"))]]
    text = kprof.text(*arguments)
    assert f"  drv/drv.c:{module.line('asks')}\n" in text
    assert "helper is inlined in probe at " \
        f"drv/drv.c:{module.line('calls helper')}\n" in text
    assert "No source lines" not in text
    assert f"probe {source}:{module.line('calls helper')}" in \
        kprof.text(*arguments, "--csv")
    assert leak_lines(kprof, *arguments[1:], "--no-lines") == [0, 0]


def test_two_builds__each_get_their_own_lines(kprof, module, rebuilt, saved,
                                              tmp_path):
    module.dump(rebuilt).save(tmp_path / "both.dump")
    rebuilt.dump().save(tmp_path / "b.dump")
    kprof.run("merge", "-o", "sum.dump", saved, "b.dump")
    for name in "both.dump", "sum.dump":
        assert leak_lines(kprof, "--symbols", module.path, "--symbols",
                          rebuilt.path, name) == \
            sorted(build.line(mark) for build in (module, rebuilt)
                   for mark in ("poke", "asks"))


@pytest.mark.parametrize("name", [
    "my_drv.ko", "my-drv.ko", "symbols/deep/old.ko", "symbols/my-drv.ko.xz",
    "symbols/.build-id/{0:.2}/{1}.debug",
    "cache/debuginfod_client/{0}/debuginfo"])
def test_file__is_found_by_its_build_id(kprof, module, saved, tmp_path,
                                        monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    copy = tmp_path / name.format(module.id, module.id[2:])
    copy.parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "symbols").mkdir(exist_ok=True)
    if "debug" in copy.name:
        host.run(["objcopy", "--only-keep-debug", "--compress-debug-sections",
                  module.path, copy])
    else:
        pack = lzma.compress if name.endswith(".xz") else bytes
        copy.write_bytes(pack(module.path.read_bytes()))
    assert leak_lines(kprof, "--symbols", "symbols", saved) == \
        [module.line("poke"), module.line("asks")]


def test_wrong_file__is_refused_with_the_cause(kprof, module, rebuilt, saved,
                                               tmp_path):
    host.run(["strip", "-g", "-o", tmp_path / "stripped.ko", module.path])
    shutil.copy(rebuilt.path, tmp_path / "renamed.ko")
    (tmp_path / "cut.ko").write_bytes(module.path.read_bytes()[:3000])
    os.mkfifo(tmp_path / "fifo.ko")
    for path, cause in (
            (rebuilt.path.parent, f"is {rebuilt.id}, not {module.id}"),
            ("renamed.ko", "does not match"),
            ("stripped.ko", "has no debug information"),
            ("cut.ko", "not an ELF file"), ("fifo.ko", "not an ELF file")):
        result = kprof.run("leaks", "--symbols", path, saved)
        assert cause in result.stderr and result.stderr.count("refused") == 1
        assert "drv.c" not in result.stdout
    assert "cannot read nowhere" in kprof.run(
        "leaks", "--symbols", "nowhere", saved, status=1).stderr


def test_no_debug_file__is_said_once_and_no_server_is_asked(kprof, saved,
                                                            monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("DEBUGINFOD_URLS",
                           f"http://127.0.0.1:{server.getsockname()[1]}")
        for command in ("leaks", "report", "report --json", "html",
                        "export -F callgrind"):
            result = kprof.run(*command.split(), saved)
            assert (result.stdout + result.stderr).count(
                "No source lines for my_drv: give --symbols DIR") == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    row = kprof.json("leaks", saved)["leaks"][0]
    assert (row["file"], row["line"]) == (None, None)


def test_hidden_build_directory__leaves_the_path_in_the_tree(kprof, tmp_path):
    (tmp_path / "debian").mkdir()
    module = Module(tmp_path / "debian",
                    flags=[f"-ffile-prefix-map={tmp_path}/debian/="])
    rows = kprof.json("leaks", "--symbols", module.path,
                      module.dump().save(tmp_path / "a.dump"))["leaks"]
    assert {row["file"] for row in rows} == {"drv/drv.c"}


def test_old_dump__says_why_symbols_are_of_no_use(kprof, module, rich):
    assert "has no build ids" in kprof.run("report", "--symbols", module.path,
                                           rich).stderr


def test_functions__have_their_definitions_everywhere(kprof, module, tmp_path):
    dump = module.dump()
    for instance in 0, 1:
        dump.call(("show", "my_drv", instance), 10)
        dump.function(("show", "my_drv", instance))["size"] = 16
    dump.add("setting", name="errors", value=1)
    dump.add("error", id=1, node=dump.node(("plain", "my_drv", 0))["id"],
             errno=5, count=1)
    arguments = "--symbols", module.path, dump.save(tmp_path / "a.dump")
    source, line = str(module.source), module.line("plain")

    rows = kprof.functions(*arguments)
    assert {name: (os.path.basename(rows[name]["file"]), rows[name]["line"])
            for name in ("plain", "show", "show#2")} == {
        "plain": ("drv.c", line), "show#2": ("other.c", 2),
        "show": ("drv.c", module.line("first show"))}
    error, = kprof.json("errors", *arguments)["errors"]
    assert (error["file"], error["line"]) == (source, line)
    for command in "report", "errors", "html":
        text = kprof.text(command, *arguments)
        assert f"drv/drv.c:{line}" in text and source not in text

    kprof.run("export", "-F", "callgrind", "-o", "a.out", *arguments)
    annotated = subprocess.check_output(
        ["callgrind_annotate", "--threshold=100", tmp_path / "a.out"],
        text=True)
    assert re.search(r"^ *100 .*/\* plain \*/$", annotated, re.M)
    kprof.run("export", "-F", "pprof", "-o", "a.pprof", *arguments)
    raw = subprocess.check_output(
        ["go", "tool", "pprof", "-raw", tmp_path / "a.pprof"], text=True,
        env={**os.environ, "GOTOOLCHAIN": "local"})
    assert f"plain [my_drv] {source}:{line}" in raw
    assert f"[my_drv] {source}:{module.line('asks')}" in raw


def test_page__has_the_line_and_the_warning_in_a_panel(show, module, tmp_path):
    dump = module.dump()
    for name in "small", "plain":
        dump.call((name, "my_drv", 0), 10)
    page = show(dump.save(tmp_path / "a.dump"),
                options=("--symbols", module.path))
    page.press("functions")
    for label, text in (("plain", f"drv/drv.c:{module.line('plain')}"),
                        ("small", "Inlined in user")):
        page.named("#functions .link", f"{label} [my_drv]").click()
        assert text in page.find("aside").text


def test_inlined_function__is_warned_of(kprof, module, tmp_path):
    dump = module.dump()
    for name in "small", "user":
        dump.add("rule", list="filter", text=name)
        dump.function((name, "my_drv", 0))
    saved = dump.save(tmp_path / "a.dump")

    text = kprof.text("report", "--symbols", module.path, saved)
    assert "whose calls are not counted: small (in user).\n" in text
    assert "may have inlined" not in text
    rows = kprof.functions("-a", "--symbols", module.path, saved)
    assert (rows["small"]["inlined_in"], rows["user"]["inlined_in"]) == \
        ("user", "")
    assert "Never called: small, user. Callers may have inlined them" in \
        kprof.text("report", saved)
