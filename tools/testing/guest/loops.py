# SPDX-License-Identifier: GPL-2.0
"""Background load in a guest."""

SLOW = 900      # seconds for one step, on the slowest kernel


class Loops:
    """Commands that repeat in the background. Each must succeed each time."""

    def __init__(self, guest, commands):
        self.guest = guest
        self.jobs = []
        guest.run("rm -f /tmp/stop")
        for command in commands:
            self.add(command)

    def add(self, command, host=False):
        self.jobs.append(self.guest.start(
            f"while :; do {command}; [ ! -e /tmp/stop ] || break; done "
            ">/dev/null", host=host))

    def stop(self):
        self.guest.run("touch /tmp/stop", timeout=SLOW)
        for job in self.jobs:
            job.wait(timeout=SLOW)
