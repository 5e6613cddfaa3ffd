# SPDX-License-Identifier: GPL-2.0
"""An open /proc/net/prof_control in a guest, held by a process of its own."""

import itertools
import shlex

from profiler import Dump, unescape

CONTROL = "/proc/net/prof_control"
STATUS = "/proc/net/prof_status"

_serials = itertools.count()


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


class Channel:
    """The holder passes one command at a time between two pipes."""

    def __init__(self, guest):
        self.guest = guest
        self.pipe = f"/tmp/channel{next(_serials)}"
        guest.run(f"mkfifo {self.pipe}.in {self.pipe}.out")
        self.holder = guest.start(f"""
            exec 3<>{CONTROL}
            while :; do
                dd bs=64k if={self.pipe}.in >&3 2>/dev/null || :
                cat <&3 >{self.pipe}.out
            done""")

    def send(self, command):
        reply = self.guest.run(f"printf %s {shlex.quote(command)} "
                               f">{self.pipe}.in; cat {self.pipe}.out").stdout
        if reply.startswith("refused "):
            fields = dict(word.split("=", 1) for word in reply.split()[1:])
            raise Refused(fields["code"], unescape(fields["message"]))
        return reply

    def set(self, **settings):
        for name, value in settings.items():
            assert self.send(f"set {name} {value}").startswith("ok")

    def dump(self):
        return Dump(self.send("dump"))

    def quiet_dump(self):
        dump = self.dump()
        dump.check_ledger()
        return dump

    def close(self):
        """Kill the holder, and wait until its child has let go too."""
        self.holder.kill()
        # A zombie has closed its files. After the state come ppid and group.
        alive = f") [^Z] [0-9]* {self.holder.pid} "
        self.guest.run(f"while grep -qs '{alive}' /proc/[0-9]*/stat; "
                       "do usleep 10000; done")


def create(guest, **settings):
    """Start a recording with these settings."""
    channel = Channel(guest)
    assert channel.send("create").startswith("ok recording=")
    channel.set(**settings, enable=1)
    return channel
