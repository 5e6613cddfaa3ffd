# SPDX-License-Identifier: GPL-2.0
"""The host's end of the command channel; agent.c is the other."""

import enum
import socket
import struct
from typing import NamedTuple

RUN_BACKGROUND = 1
RUN_HOST = 2
RUN_ERREXIT = 4
WRITE_APPEND = 1

_REQUEST = struct.Struct("<4I")
_REPLY = struct.Struct("<i2I")


class Op(enum.IntEnum):
    RUN = 0
    WAIT = 1
    READ = 2
    WRITE = 3
    LOG = 4
    KILL_ALL = 5
    PING = 6


class Reply(NamedTuple):
    status: int
    out: bytes
    err: bytes


class Agent:
    """Raises TimeoutError or ConnectionError when the guest is silent."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel

    def await_ready(self, timeout: float) -> None:
        """Wait for the empty reply with which the agent greets."""
        self._channel.settimeout(timeout)
        self.receive()

    def send(self, op: Op, timeout: float, arg: int = 0, text: str = "",
             data: bytes = b"") -> None:
        string = text.encode(errors="surrogateescape") + b"\0"
        self._channel.settimeout(timeout)
        self._channel.sendall(
            _REQUEST.pack(op, arg, len(string), len(data)) + string + data)

    def receive(self) -> Reply:
        status, out, err = _REPLY.unpack(self._read(_REPLY.size))
        return Reply(status, self._read(out), self._read(err))

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            chunk = self._channel.recv(min(size - len(data), 1 << 20))
            if not chunk:
                raise ConnectionError("QEMU has exited")
            data += chunk
        return bytes(data)
