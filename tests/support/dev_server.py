"""A small app for tasks to serve: `python dev_server.py [port]`. It echoes what it is sent."""

import json
import os
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMAND = f"{sys.executable} {__file__}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Content-Type", "text/html")
        if self.path == "/away":
            self.send_header("Location", f"http://{self.headers['Host']}/there")
            self.send_header("Set-Cookie", "app=1; Domain=example.test; Path=/")
            self.send_header("Set-Cookie", "orch_x_sessionid=forged")
        self.end_headers()
        if self.path == "/stream":
            self.wfile.write(b"first\n")
            while not Path("go").exists():
                time.sleep(0.02)
            self.wfile.write(b"second\n")
        elif self.path == "/flood":
            for _ in range(400):
                self.wfile.write(b"x" * 2**20)
        elif self.path.startswith("/echo"):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.wfile.write(json.dumps({"path": self.path, "body": body, **headers}).encode())
        else:
            self.wfile.write(f"<h1>{Path('README.md').read_text()}</h1>".encode())

    def do_POST(self):
        if self.path == "/hang-up":
            with Path("posts").open("a") as posts:
                posts.write("x")
        else:
            self.do_GET()


if __name__ == "__main__":
    server = ThreadingHTTPServer(
        ("127.0.0.1", int([os.environ["PORT"], *sys.argv[1:]][-1])), Handler
    )
    if os.environ.get("ALSO_IPV6"):
        ThreadingHTTPServer.address_family = socket.AF_INET6
        twin = ThreadingHTTPServer(("::1", server.server_port), Handler)
        threading.Thread(target=twin.serve_forever, daemon=True).start()
    print(f"\x1b[32mReady\x1b[0m at http://127.0.0.1:{server.server_port}/")
    server.serve_forever()
