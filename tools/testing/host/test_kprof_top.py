# SPDX-License-Identifier: GPL-2.0
"""kprof top's screen and keys, on a saved dump."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pytest

from kprof_dumps import NASTY, Dump
from terminal import COLUMNS, ROWS, TERM, Terminal

DOWN, UP, LEFT, END = "\x1b[B", "\x1b[A", "\x1b[D", "\x1b[4~"


class Top(Terminal):
    def __init__(self, program, path, columns):
        super().__init__(columns)
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.master, (ROWS, columns))
        self.modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            [program, "top", path], stdin=self.slave, stdout=self.slave,
            env={"TERM": TERM, "LC_ALL": "C.UTF-8"})

    def press(self, keys, selected, pattern="q quit"):
        """Type, and wait for this row's selection and for this text."""
        os.write(self.master, keys.encode())
        deadline = time.monotonic() + 20
        while self.selected != selected or not re.search(pattern, self.text):
            assert time.monotonic() < deadline, self.text
            if select.select([self.master], [], [], 0.1)[0]:
                self.feed(os.read(self.master, 65536))


@pytest.fixture
def start(kprof_path):
    tops = []

    def start_top(path, columns=COLUMNS):
        tops.append(Top(kprof_path, path, columns))
        return tops[-1]

    yield start_top
    for top in tops:
        top.process.kill()
        top.process.wait()
        os.close(top.master)
        os.close(top.slave)


def test_sorting(start, rich):
    top = start(rich)
    top.press("", "copy", r"Lost: nothing[^$]*\n +105 .* copy\n +50 .* write")
    top.press("t", "write", "by total")
    top.press(">", "[ext4]", "by sleep")
    top.press("<<<<", "copy", "by name")
    top.press("u", "copy", r"sums over 2.00 s[^$]* 210 +405 us")


def test_callers_and_callees_are_one_key_away(start, rich):
    top = start(rich)
    top.press("\n", "write", r"Callers of copy.*\n.*\n +200 .* write\n +10 "
              r".* read\n\nCallees of copy.*\n.*\n +100 .* tiny")
    top.press(DOWN * 2, "tiny")
    top.press(UP + "\n", "caller)", r"Callees of read.*\n.*\n +10 .* copy")
    top.press(LEFT, "read", "calls/s")


def test_scrolling_and_resizing(start, tmp_path):
    dump = Dump()
    for i in range(100):
        dump.call(f"f{i}", 1000 - i)
    dump.call(NASTY + b"x" * 200, 1)
    top = start(dump.save(tmp_path / "dump"))
    top.press("j" * 30, "f30", "calls/s")
    top.press(END + UP, "f99", r"f99\n.*=a b\\x0a;.*\nEnter")
    termios.tcsetwinsize(top.master, (2, 5))
    top.process.send_signal(signal.SIGWINCH)
    os.write(top.master, b"k\njq")
    assert top.process.wait(20) == 0


def test_names_at_80_columns_are_whole_or_cut_in_the_middle(start, tmp_path):
    dump = Dump()
    dump.call(("ext4_da_write_begin", "ext4", 0), 900, times=50_000)
    for tail in "AB":
        dump.call("mem_cgroup_" + "very_" * 12 + tail, 800, wait_ns=5)
    top = start(dump.save(tmp_path / "dump"), columns=80)
    top.press("", "[ext4]", r" ext4_da_write_begin \[ext4\]\n"
              r".* mem_cgroup_\w+\.\.\.\w+_A\n.* mem_cgroup_\w+\.\.\.\w+_B\n")
    assert "wait%" not in top.text
    top.press("w" + END, "[ext4]", "wait%")


def test_searching(start, rich):
    top = start(rich, columns=80)
    top.press("/WRI", "write", r"function\n.* write\n\n[^$]*/WRI_")
    top.press("q", None, "No function that ran matches")
    top.press("\x7f\n\n", "caller)", "Callers of write")
    top.press("/^sync$\n", "[ext4]", r"Only /\^sync")
    top.press("/*ny", "tiny", r"function\n.* tiny\n\n")
    top.press("\x1b", "copy", "/ search")


@pytest.mark.parametrize("how", ["q", signal.SIGINT, signal.SIGTERM])
def test_the_terminal_is_left_as_it_was(start, rich, how):
    top = start(rich)
    top.press("", "copy")
    assert termios.tcgetattr(top.slave) != top.modes
    if how == "q":
        os.write(top.master, b"q")
    else:
        top.process.send_signal(how)
    assert top.process.wait(20) == 0
    assert termios.tcgetattr(top.slave) == top.modes


def test_it_ends_with_its_terminal(start, rich):
    top = start(rich)
    top.press("", "copy")
    os.close(top.master)
    top.master = os.open(os.devnull, os.O_RDONLY)
    assert top.process.wait(20) in (0, 1)


def test_without_a_terminal_it_prints_text(kprof, rich):
    assert re.search(r"calls/s .*\n +50 .* 8.00 us .* write\n\(9 more\)",
                     kprof.text("top", "-s", "total_ns", "-n", 1, rich))
