# SPDX-License-Identifier: GPL-2.0
"""Dumps as people bring them, damage to them, and the safety of outputs."""

import bz2
import gzip
import io
import lzma
import random
import re
import resource
import signal
import subprocess
import tarfile
import time
import zipfile
import zlib

import pytest

from kprof_dumps import SAMPLES, Dump, wrap

# The module wrote both: the first before dumps had a checksum.
OLD, NEW = SAMPLES / "version-1.dump", SAMPLES / "overlay.dump"
LOG = b"[   12.345678] EXT4-fs (vda): mounted filesystem ro=1\r\n"


def program(*command):
    return lambda text: subprocess.check_output(command, input=text)


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run/", b"")
        archive.writestr("run/a.dump", text)
        archive.writestr("__MACOSX/run/._a.dump", b"\0\5\x16\7\0\2\0\0Mac")
    return file.getvalue()


def tarred(text):
    file, member = io.BytesIO(), tarfile.TarInfo("a.dump")
    member.size = len(text)
    with tarfile.open(fileobj=file, mode="w:xz") as archive:
        archive.addfile(member, io.BytesIO(text))
    return file.getvalue()


def insert(text, noise, places):
    for place in sorted(places, reverse=True):
        text = text[:place] + noise + text[place:]
    return text


def between_lines(noise):
    return lambda text: insert(
        text, noise, [match.end() for match in re.finditer(b"\n", text)][::7])


def anywhere(noise):
    """At each of the first and last bytes, and at many between."""
    def change(text):
        text = text.replace(b"\n", b"\r\n")
        return insert(text, noise, {*range(40), *range(0, len(text), 97),
                                    *range(len(text) - 50, len(text))})
    return change


FORMS = {
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "lzma": lambda text: lzma.compress(text, lzma.FORMAT_ALONE),
    "zstd": program("zstd", "-c"),
    "lz4": program("lz4", "-c"),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text)),
    "zip": zipped,
    "tar": tarred,
    "prompts": lambda text:
        b"root@box:~# cat /proc/net/prof_dump\n" + text + b"root@box:~# ",
    "typed ahead": lambda text: b"cat /proc/net/prof_dump\n/ # " + text,
    "earlier commands": lambda text:
        b"# ls /proc/net\nprof_dump  prof_metrics\n# head -1 prof_metrics\n"
        b"# prof_metrics 1\n# echo prof_dump 7\nok\n" + text + b"exit\n",
    "script": lambda text:
        b"Script started on 2026-01-01 [TERM=\"xterm\"]\n\x1b[?2004h\x1b]0;box"
        b"\a\x1b[01;32mbox\x1b[00m$ cat x\r\n\x1b[?2004l\r\x1b]133;C\x1b\\" +
        text.replace(b"\n", b"\r\n") + b"\x1b[?2004h$ exit\r\nScript done\n",
    "boot and reset": lambda text:
        b"\0\xff\0\x1bcSeaBIOS\n" + LOG + text + b"# reboot\n\0\0\xfe" + LOG,
    "messages between lines": between_lines(LOG),
    "messages without a time": between_lines(
        b"usb usb1: New USB device found\nrandom: crng init done\n"),
    "messages within lines": anywhere(LOG),
    "several messages": anywhere(
        b"<4>[12345.678901][   T12] Call Trace:\r\n"
        b"<4>[12345.678902][   T12]  <TASK>\r\n[12345.678903] \r\n"),
    "coloured messages": anywhere(
        b"\x1b[32m[    1.000000] \x1b[0m\x1b[33mloop0\x1b[0m: new size\n"),
    "spaces": lambda text:
        text.replace(b" ", b" \t ").replace(b"\n", b" \n\n "),
}


@pytest.mark.parametrize("name", FORMS)
def test_reads_like_the_clean_dump(kprof, name):
    for sample in OLD, NEW:
        changed = FORMS[name](sample.read_bytes())
        (kprof.directory / "changed").write_bytes(changed)
        clean = kprof.text("merge", sample)
        assert "\nnode id=" in clean
        assert kprof.text("merge", "changed") == clean
        assert kprof.text("merge", "-", stdin=changed) == clean


def test_a_name_like_a_time_stamp_stays_text(kprof):
    text = wrap(["system", "task name=[12345.678901] calls=2",
                 "task calls=1 name=x[1.5]"]).encode()
    tasks = kprof.json("report", "--by", "task", "-", stdin=text)["tasks"]
    assert {(task["name"], task["calls"]) for task in tasks} == \
        {("[12345.678901]", 2), ("x[1.5]", 1)}


@pytest.mark.parametrize("name", ["bzip2", "xz", "zstd", "lz4", "zip"])
def test_a_cut_archive_is_refused(kprof, name):
    packed = FORMS[name](OLD.read_bytes())
    assert "cut short" in \
        kprof.error("report", "-", stdin=packed[:len(packed) // 2])


def test_a_wrapped_line_is_never_half_read(kprof):
    for sample in OLD, NEW:
        lines = sample.read_bytes().splitlines()
        number = next(i for i, line in enumerate(lines)
                      if line.startswith(b"node") and b" self_ns" in line)
        line = lines[number]
        for column in range(line.index(b" self_ns"), len(line), 7):
            pieces = [*lines[:number], line[:column], line[column:],
                      *lines[number + 1:]]
            kprof.error("report", "-", stdin=b"\n".join(pieces))


def test_a_prefix_on_each_line_is_named(kprof):
    text = b"".join(b"12:00:01 " + line
                    for line in OLD.read_bytes().splitlines(True))
    assert "line 1: other text stands before prof_dump" in \
        kprof.error("report", "-", stdin=text)


def test_kprof_writes_the_checksum_that_the_manual_defines(kprof):
    *lines, end = kprof.text("merge", OLD).splitlines(True)
    total, marks = 1, ""
    for line in lines:
        if not line.startswith("check "):
            total = zlib.adler32(line.encode(), total)
            marks += f"{total % 251:02x}"
    assert end == f"end records={len(lines) - 1} adler32={total}\n"
    assert "".join(re.findall(r"marks=(\w+)", "".join(lines))) == marks


DAMAGE = {
    "digits lost": lambda line: re.sub(rb"(=\d+?)\d\d\b", rb"\1", line, 1),
    "digits swapped":
        lambda line: re.sub(rb"(_ns=)(\d)(\d)", rb"\1\3\2", line, 1),
    "type": lambda line: b"x" + line[1:],
    "type with a sign": lambda line: b"%" + line[1:],
    "key": lambda line: line.replace(b"calls=", b"cslls="),
    "line lost": lambda line: b"",
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_noticed_and_placed(kprof, name):
    for text in NEW.read_bytes(), kprof.text("merge", OLD).encode():
        lines = [b"$ cat dump\n", *text.splitlines(True)]
        places = [i for i, line in enumerate(lines[3:], 3)
                  if not line.startswith((b"check", b"end")) and
                  DAMAGE[name](line) != line]
        exact = 0
        for i in random.Random(1).sample(places, 5):
            damaged = [*lines[:i], DAMAGE[name](lines[i]), *lines[i + 1:]]
            message = kprof.error("report", "-", stdin=b"".join(damaged))
            found = re.search(r"line (\d+): the dump is damaged in", message)
            # One mark in 251 agrees by chance, and then the next one tells.
            assert int(found[1]) in (i + 1, i + 2), message
            exact += int(found[1]) == i + 1
        assert exact >= 3 or name == "type with a sign"


def test_a_dump_can_be_edited_by_hand(kprof):
    text = NEW.read_bytes().replace(b"name=vfs_read ", b"name=renamed ")
    assert "delete the field adler32" in kprof.error("report", "-", stdin=text)
    text = subprocess.check_output(["sed", "$s/ adler32=[0-9]*//"], input=text)
    assert "renamed" in kprof.functions("-", stdin=text)


@pytest.mark.parametrize("line", [
    "html -o rich.dump rich.dump", "html -o link other rich.dump",
    "html -o rich.dump link", "export -F folded -o ./hard rich.dump",
    "merge -o rich.dump other rich.dump"])
def test_no_command_overwrites_its_input(kprof, rich, line):
    text = rich.read_text()
    (kprof.directory / "other").write_text(text)
    (kprof.directory / "link").symlink_to(rich)
    (kprof.directory / "hard").hardlink_to(rich)
    assert "is an input" in kprof.error(*line.split())
    assert rich.read_text() == text
    assert len(list(kprof.directory.iterdir())) == 4


@pytest.mark.parametrize("line", [
    "merge -o rich.dump - <rich.dump", "report rich.dump >>rich.dump",
    "merge rich.dump >>rich.dump", "top -b rich.dump >>rich.dump"])
def test_nor_through_a_redirection(kprof, rich, line):
    text = rich.read_text()
    result = subprocess.run(f"{kprof.path} {line}", shell=True, text=True,
                            cwd=kprof.directory, capture_output=True)
    assert result.returncode == 1 and "is an input" in result.stderr
    assert rich.read_text() == text


@pytest.fixture
def deep(tmp_path):
    """A small dump with a gigabyte of folded stacks."""
    dump = Dump()
    dump.function("f" * 100)
    for i in range(4096):
        dump.add("node", id=i + 1, parent=i, function=1, calls=1, self_ns=1)
    (tmp_path / "out").write_text("old")
    return dump.save(tmp_path / "deep")


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(kprof, deep, number):
    process = subprocess.Popen(
        [kprof.path, "export", "-F", "folded", "-o", "out", deep],
        cwd=kprof.directory,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while not list(kprof.directory.glob("out.*")):
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(number)
    assert process.wait(20) == -number
    assert [(path.name, path.read_text())
            for path in kprof.directory.glob("out*")] == [("out", "old")]


def test_a_limit_on_the_size_leaves_none_either(kprof, deep):
    result = subprocess.run(
        [kprof.path, "html", "-o", "out", deep], cwd=kprof.directory,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert result.returncode == -signal.SIGXFSZ
    assert [path.name for path in kprof.directory.glob("out*")] == ["out"]
