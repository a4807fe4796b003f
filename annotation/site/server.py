"""One web process. Waitress reads each request whole and buffers each reply, so a slow client never holds a thread."""

import json
import logging
import resource
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from http import HTTPStatus
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.utilities import Error, RequestEntityTooLarge

from annotation.services.work.turns import AT_ONCE
from annotation.site.body_limits import ANYONE_BYTES, limit_for
from annotation.site.wsgi import application

THREADS = AT_ONCE + 2
IDLE_SECONDS = 60
_OPEN_FILES = 10_000

logger = logging.getLogger(__name__)


class _Problem(Error):
    """A refusal in the form of REST's own."""

    def __init__(self, status: HTTPStatus, detail: str) -> None:
        super().__init__(detail)
        self.code, self.reason = status.value, status.phrase

    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"title": self.reason, "status": self.code, "detail": self.body}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/problem+json")], body


class _LimitedRequest(HTTPRequestParser):
    """Waitress has one limit for every body. This gives each request its own, once the headers have arrived."""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > ANYONE_BYTES:
            self._limit = limit_for(self.headers)
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = self._limit.size + 1

    def received(self, data: bytes) -> int:
        try:
            used = super().received(data)
        except OSError as error:
            detail = f"The server cannot store this request in its temporary folder: {error.strerror}."
            self.error, self.completed, used = _Problem(HTTPStatus.INSUFFICIENT_STORAGE, detail), True, len(data)
            with suppress(OSError):
                self.close()
            self.body_rcv = None
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = _Problem(self._limit.status, self._limit.detail)
        if self.error:
            # Otherwise a client that asks whether to send its body, as curl does, would be told to go ahead.
            self.expect_continue = False
        return used


class _Connection(HTTPChannel):
    parser_class = _LimitedRequest


class _Threads:
    """Runs requests in a pool that gains a thread only when all are busy.

    Waitress's own pool uses every thread in turn, so a quiet server would keep as many database sessions, all cold.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS)

    def add_task(self, task: HTTPChannel) -> None:
        self._pool.submit(self._serve, task)

    @staticmethod
    def _serve(task: HTTPChannel) -> None:
        try:
            task.service()
        except BaseException:
            logger.exception("A request failed outside Django.")

    def shutdown(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def run_web(listener: socket.socket) -> None:
    options = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    if sys.platform == "linux":
        # Waitress closes an idle connection only once it can write to it, which misses a download that has stopped.
        options.append((socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 5 * IDLE_SECONDS * 1000))
    server: Any = create_server(
        application,
        sockets=[listener],
        _dispatcher=_Threads(),  # type: ignore[arg-type]
        backlog=2048,
        # A connection may also hold a temporary file.
        connection_limit=_allow_open_files() // 2 - 32,
        asyncore_use_poll=True,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=10,
        recv_bytes=2**18,
        max_request_header_size=2**16,
        # A thread would wait for its client once this much of a reply was unsent. Past 1 MB it is in a temporary file.
        outbuf_high_watermark=sys.maxsize,
        # `web.client_ip` decides whether to believe X-Forwarded-For.
        clear_untrusted_proxy_headers=False,
        log_socket_errors=False,
    )
    server.adj.socket_options, server.channel_class = options, _Connection
    # Waitress then lets the requests that have begun end, for as long as the supervisor waits.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server.run()


def _allow_open_files() -> int:
    """Raise the limit on open files, which is often 256 or 1,024, and return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
