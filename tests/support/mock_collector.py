"""A collector on loopback whose answers a test decides."""

import gzip
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: object
    report: dict
    body: bytes  # As it came.
    is_resumed: bool  # Its TLS session.
    arrived: float = field(default_factory=time.monotonic)

    @property
    def key(self):
        """What a repeat shares with it. The collector's messages have a header for that."""
        is_report = isinstance(self.report, dict)  # Alertmanager's messages are lists.
        return self.headers["Idempotency-Key"] or is_report and self.report.get("report_id")


@dataclass
class Answer:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    lost: bool = False  # The report is stored, and the connection closed without a reply.
    hang: bool = False


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:  # The sender was killed.
            return
        text = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        is_resumed = getattr(self.connection, "session_reused", False)
        request = Request(self.path, self.headers, json.loads(text), body, is_resumed)
        answer = self.server.take(request)
        if answer.hang:
            self.server.closing.wait()
        elif not answer.lost:
            self.send_response(answer.status)
            for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body)

    def log_message(self, *_):
        pass


class MockCollector(ThreadingHTTPServer):
    """Set `answer` to a function from Request to Answer. `tls` is an ssl.SSLContext."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/reports"
        self.lock = threading.RLock()
        self.forget()
        self.closing = threading.Event()
        self.always(200)

    def take(self, request):
        """In one step, so that a test which has seen any trace of a request finds all of them."""
        with self.lock:
            answer = self.answer(request)
            if answer.status // 100 == 2 and not answer.hang and request.key:
                self._stored.setdefault(request.key, request.report)
            self._requests.append(request)
        return answer

    @property
    def requests(self):
        with self.lock:
            return list(self._requests)

    @property
    def stored(self):
        """By report id, in the order of arrival."""
        with self.lock:
            return dict(self._stored)

    def always(self, *status, **more):
        self.answer = lambda request: Answer(*status, **more)

    def first(self, *answers):
        """These answers, and then 200."""
        rest = iter(answers)
        self.answer = lambda request: next(rest, Answer())

    def reports(self):
        return list(self.stored.values())

    def forget(self):
        with self.lock:
            self._requests, self._stored = [], {}

    def handle_error(self, request, client_address):
        pass  # Agents get killed in mid-request.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
