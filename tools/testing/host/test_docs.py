# SPDX-License-Identifier: GPL-2.0
"""The manual builds, with no warning."""

from harness import host


def test_docs__build_and_describe_the_header(tmp_path):
    host.run(["make", "-C", host.CHECKOUT, "docs", f"BUILD={tmp_path}"])
    pages = "".join(page.read_text()
                    for page in (tmp_path / "docs").glob("*.html"))
    assert 'id="c.prof_register"' in pages
