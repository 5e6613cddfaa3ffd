# SPDX-License-Identifier: GPL-2.0
"""The commands in the manual work, and print what it shows."""

import pathlib
import re

import pytest

CHECKOUT = pathlib.Path(__file__).resolve().parents[3]

# The manual's output is that of this kernel.
pytestmark = [pytest.mark.host, pytest.mark.backends("auto"),
              pytest.mark.kernels("6.12")]

# The module is built already, and a reader's machine has traffic of its own.
PRELUDE = """
    ln -sf /run/pm/modules/prof_metrics.ko .
    make() { :; }
    sudo() { "$@"; tcp_loop 1000 >/dev/null; }
"""
MARK = "--- next command"


def steps(page):
    """Return each "$ command" of a page, with the output shown after it."""
    found = []
    indent = None
    for line in (CHECKOUT / page).read_text().splitlines():
        if match := re.fullmatch(r"( *)\$ (.*)", line):
            indent = match[1]
            found.append([match[2], ""])
        elif line == "```" or (line and not line.startswith(indent or "")):
            indent = None
        elif indent is not None:
            found[-1][1] += line + "\n"
    return found


def words(output):
    """Return all that is no figure, unit or offset."""
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w{3,}", output))


@pytest.mark.parametrize("page, setup", [
    ("README.md", ""),
    ("Documentation/getting-started.rst", ""),
    pytest.param("Documentation/recipes.rst", "insmod prof_metrics.ko",
                 marks=pytest.mark.full),
])
def test_manual__is_true(guest, page, setup):
    shown = steps(page)
    assert any(output for _, output in shown)
    guest.reusable = False

    setup = f"""ln -s {guest.build.symbols}/kp_leaky.ko .
                export MODPROBE_OPTIONS='-d {guest.kernel.modules.parents[1]}'
                {setup}"""
    script = "".join(f"echo '{MARK}'\n{command}\n" for command, _ in shown)
    result = guest.run(f"{PRELUDE}\n{setup}\nexec 2>&1\n{script}",
                       host=True, timeout=300)

    printed = result.stdout.split(f"{MARK}\n")[1:]
    for (command, output), real in zip(shown, printed, strict=True):
        # Debian's updates may inline a function or two.
        missing = words(output) - words(real)
        assert len(missing) <= len(words(output)) // 6, (command, real)
