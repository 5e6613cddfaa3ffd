# SPDX-License-Identifier: GPL-2.0
"""The manual builds, with no warning."""

import re

from harness import host


def test_docs__build_and_describe_the_header(tmp_path):
    host.run(["make", "-C", host.CHECKOUT, "docs", f"BUILD={tmp_path}"])
    pages = "".join(page.read_text()
                    for page in (tmp_path / "docs").glob("*.html"))
    assert 'id="c.prof_register"' in pages


def test_manual_pages__have_every_option(kprof_path):
    for command in re.findall(r"^  (\w+)  ", host.run([kprof_path, "--help"]),
                              re.M):
        page = host.CHECKOUT / f"Documentation/kprof/kprof-{command}.rst"
        options = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)",
                             host.run([kprof_path, command, "--help"]), re.M)
        assert [option for option in options
                if option not in page.read_text()] == [], command
