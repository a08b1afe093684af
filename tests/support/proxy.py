"""A loopback TCP proxy whose connections can go silent without closing."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target_port = target_port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.silent = False
        self.idle_limit = None  # seconds
        self.idled_out = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        target = ("127.0.0.1", self.server.target_port)
        with suppress(OSError), socket.create_connection(target) as upstream:
            other_end = {self.request: upstream, upstream: self.request}
            lost_data, first_line = False, b""
            while True:
                if not (ready := select.select(list(other_end), [], [], self.server.idle_limit)[0]):
                    self.server.idled_out.append(first_line)
                    return
                for end in ready:
                    if not (data := end.recv(65536)):
                        return
                    first_line = data[:40] if data.startswith(b"GET ") else first_line
                    lost_data |= self.server.silent
                    if not lost_data:
                        other_end[end].sendall(data)
                    elif not self.server.silent and end is self.request:
                        return
