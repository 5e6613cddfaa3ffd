# SPDX-License-Identifier: GPL-2.0
"""kprof's command line, and the help, manual and completion that tell it."""

import os
import re
import stat
import subprocess

import pytest

from harness.host import CHECKOUT

COMMANDS = """check record list status report top metrics slow trace errors
    waits inflight leaks diff merge html export serve""".split()


def test_the_version_is_the_projects(kprof):
    assert kprof.text("--version") == \
        f"kprof {(CHECKOUT / 'VERSION').read_text().strip()}\n"


def test_the_help_lists_the_commands(kprof):
    assert re.findall(r"^  (\w+) ", kprof.text("--help"), re.M) == COMMANDS
    assert kprof.run(status=2).stderr == kprof.text("help")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_each_option_of_the_help(kprof, command):
    text = kprof.text(command, "--help")
    assert text.startswith(f"Usage: kprof {command}")
    assert text == kprof.text("help", command)
    page = (CHECKOUT / f"Documentation/kprof/kprof-{command}.rst").read_text()
    options = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", text, re.M))
    assert options and options <= set(re.findall(r"\*\*(--[a-z-]+)", page))


@pytest.mark.parametrize("line, cause", [
    ("reprot", "reprot is not a kprof command"),
    ("report --nope", "option --nope"),
    ("report -Z", "option -Z"),
    ("report --callers", "--callers needs a value"),
    ("report a b", "too many: b"),
    ("report --json --csv", "one of"),
    ("report --tree --by task", "one view"),
    ("report --by cpu", "function, task or module"),
    ("report --depth 2", "go with --tree"),
    ("report -n -1", "whole number"),
    ("report --sort speed rich.dump", "the keys are name module"),
    ("report --tree --sort speed rich.dump", "cannot sort the tree"),
    ("top --sort speed", "the keys are calls"),
    ("record -d 0", "a time above 0"),
    ("record -d 5parsecs", "a time above 0"),
    ("record -d nan", "a time above 0"),
    ("record -p 12,x", "whole number"),
    ("record -p 1 -a", "choose one"),
    ("record --user no-such-user -- true", 'no user "no-such-user"'),
    ("record --user 0 -a", "needs a command"),
    ("record --pair fget:ret", "an acquiring and a releasing function"),
    ("record --pair fget:ret,fput", "and an expression"),
    ("record --pair fget:ret,fput:ret", "one of its arguments"),
    ("record --pair a:log2(n),b:n", "cannot be named by log2()"),
    ("record --pair a:ret,b:n --timing off", "path of every call"),
    ("record" + "".join(f" --pair a{n}:ret,b:n" for n in range(8)),
     "at most 8 functions"),
    ("record --budget ten", "a percentage"),
    ("record --budget 0", "above 0%"),
    ("top --timing some", "all, rotate or off"),
    ("record --timing rotate --track net,slab", "path of every call"),
    ("serve --track pages --timing off", "path of every call"),
    ("record --timing off --slow 1ms", "only counts"),
    ("slow f --timing off", "only counts"),
    ("report --ranges --by task", "--ranges goes with"),
    ("record -f ,", "the rule is empty"),
    ("serve -f vfs_read rich.dump", "a saved dump takes no settings"),
    ("serve -p 1 --cgroup /x", "choose one"),
    ("status --json --csv", "one of"),
    ("list", "give the rules"),
    ("slow", "name a function"),
    ("trace", "name a function"),
    ("trace f rich.dump -d 1", "a saved dump takes no"),
    ("trace f -s speed", "the keys are id name"),
    ("trace f --timing rotate", "Use --timing all"),
    ("record --trace f --timing off", "Use --timing all"),
    ("errors --trace --csv", "one table"),
    ("diff --tree --fail-over 5 a b", "judges none"),
    ("slow f rich.dump -d 1", "a saved dump takes no"),
    ("metrics -i 1 rich.dump", "for the live module"),
    ("leaks --module dummy", "needs a command"),
    ("leaks --module dummy rich.dump -- true", "needs a command"),
    ("leaks --module a,b -- true", "the name of the module"),
    ("leaks --module dummy --repeat 0 -- true", "whole number"),
    ("leaks --module dummy --sort speed -- true", "the keys are"),
    ("leaks --repeat 3 -- true", "need --module"),
    ("leaks -- modprobe dummy", "needs --module NAME"),
    ("record --timing off --track vmalloc", "path of every call"),
    ("diff", "name the dumps"),
    ("diff a b c", "put --vs"),
    ("diff a --vs", "name the dumps"),
    ("diff --fail-over 5x a b", "a percentage"),
    ("merge", "name the dumps")])
def test_wrong_usage(kprof, rich, line, cause):
    assert cause in kprof.error(*line.split(), status=2)


@pytest.mark.parametrize("content, cause", [
    (None, "cannot open rules"),
    (b"\xef\xbb\xbf# nothing\r\n\r\n", "rules holds no rule"),
    (b"vfs_read # caf\xc3\xa9\n\xe2\x80\x9cvfs_*\n", "rules: line 2: "),
    (b"a" * (2**20 + 1), "longer than the limit")], ids=range(4))
def test_a_bad_rule_file_is_refused_at_once(kprof, content, cause):
    if content:
        (kprof.directory / "rules").write_bytes(content)
    assert cause in kprof.error("record", "-f", "@rules")


@pytest.mark.parametrize("command", ["report", "merge"])
def test_a_full_disk_is_a_failure(kprof, rich, command):
    with open("/dev/full", "w") as full:
        result = subprocess.run([kprof.path, command, rich], stdout=full,
                                stderr=subprocess.PIPE, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr.count("cannot write the output") == 1


def test_an_output_keeps_its_mode_and_its_link(kprof, rich):
    target, link = kprof.directory / "target", kprof.directory / "link"
    target.touch(0o600)
    link.symlink_to(target)
    for name in ("target", "link"):
        target.write_text("old")
        kprof.run("merge", "-o", name, rich)
        assert target.read_text().startswith("prof_dump 1\n")
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o600
    assert "cannot write no/where" in \
        kprof.error("merge", "-o", "no/where", rich)


@pytest.mark.parametrize("line, offers", [
    ("kprof re", ["record", "report"]),
    ("kprof trace f -e ENOS", ["ENOSPC"]),
    ("kprof report --call", ["--callees", "--callers"]),
    ("kprof record --bu", ["--budget"]),
    ("kprof top --timing r", ["rotate"]),
    ("kprof st", ["status"]),
    ("kprof record --user roo", ["root"]),
    ("kprof status --j", ["--json"]),
    ("kprof serve --un", ["--under"]),
    ("kprof leaks --cs", ["--csv"]),
    ("kprof export --format p", ["pprof", "prometheus"]),
    ("kprof report --by t", ["task"]),
    ("kprof report --by = t", ["task"]),
    ("kprof record --track net,s", ["net,slab"]),
    ("kprof report --tree ri", ["rich.dump"]),
    ("kprof record -f x -- kpro", ["kprof"])])
def test_completion(kprof, rich, line, offers):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _kprof kprof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\\n' "${COMPREPLY[@]}" """
    output = subprocess.check_output(
        ["bash", "-c", script, CHECKOUT / "tools/kprof/kprof.bash",
         *line.split()], cwd=kprof.directory, text=True, timeout=60,
        env={"PATH": f"{kprof.path.parent}:{os.defpath}"})
    assert sorted(set(output.split())) == offers
