"""What the stand-ins share: an HTTP server on a free loopback port, which serves for the length of a `with` block."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Standin:
    """Its handler finds it as `self.server.standin`."""

    def __init__(self, handler, tls=None):
        self._server = _Server(("127.0.0.1", 0), handler)
        self._server.standin, self._server.connections = self, set()
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.base_url = f"{'https' if tls else 'http'}://{self.host}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):  # or a client that keeps one alive would still be served
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Handler(BaseHTTPRequestHandler):
    """A stand-in overrides `get`, `post` or both."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):  # the client gave up
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self):
        self.get()

    def do_POST(self):
        self.post()

    do_PUT = do_PATCH = do_POST  # noqa: N815

    def get(self):
        self.send_error(501)

    post = get

    def log_message(self, *_):
        pass

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
