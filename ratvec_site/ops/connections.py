"""Gunicorn's threaded worker, changed so that a stalled client costs only a sleeping thread."""

import errno
import select
import socket
from contextlib import suppress
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from ratvec_site import turns

SILENCE = 300  # Seconds that a client may send or take nothing, in the middle of a request.
_AHEAD = 256_000  # Bytes read or written ahead for one client. The defaults are megabytes.
_SHORT = 256_000  # Bytes. A request that moves more goes on in turns.


class ClientSocket(socket.socket):
    moved = 0

    def recv(self, size: int, flags: int = 0) -> bytes:
        while True:
            try:
                data = super().recv(min(size, _AHEAD), flags | socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._wait(select.POLLIN)
            else:
                self._count(len(data))
                return data

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self.send(rest, flags | socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                self._wait(select.POLLOUT)
        self._count(len(data))

    def _count(self, size: int) -> None:
        self.moved += size
        if self.moved > _SHORT:
            turns.take()

    def _wait(self, event: int) -> None:
        (poll := select.poll()).register(self, event)
        with turns.aside():
            if not poll.poll(1000 * SILENCE):
                raise ConnectionResetError(errno.ECONNRESET, "The client has gone silent")


class Worker(ThreadWorker):
    def handle(self, conn: Any) -> Any:
        if not isinstance(conn.sock, ClientSocket):
            conn.sock = ClientSocket(fileno=conn.sock.detach())
            conn.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _AHEAD)
        conn.sock.moved = 0
        if not (stays_open := super().handle(conn)):
            # Left to gunicorn, the thread that accepts all connections would wait for this client to close.
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return stays_open

    def handle_request(self, req: Any, conn: Any) -> bool:
        length = int(dict(req.headers).get("CONTENT-LENGTH", 0))
        with turns.request(long=length > _SHORT or "/results." in req.path):
            return super().handle_request(req, conn)
