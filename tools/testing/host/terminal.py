# SPDX-License-Identifier: GPL-2.0
"""What a program's output looks like on a terminal."""

import pyte

ROWS, COLUMNS = 24, 100
# pyte speaks this dialect; it lacks xterm's command to repeat a character.
TERM = "linux"


class Terminal:
    def __init__(self, columns=COLUMNS):
        self.screen = pyte.Screen(columns, ROWS)
        self._stream = pyte.ByteStream(self.screen)

    def feed(self, data):
        self._stream.feed(data)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def selected(self):
        """The last word of the highlighted row, if there is one."""
        rows = [line.split()[-1] for y, line in
                enumerate(self.screen.display[:-1])
                if self.screen.buffer[y][0].reverse and line.strip()]
        return rows[0] if rows else None
