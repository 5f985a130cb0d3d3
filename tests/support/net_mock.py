"""Servers for the network tests, on loopback. None of them connects anywhere.

    net_mock.py KIND ADDRESS PORT_FILE LOG

web    echoes paths and bodies, and is an npm registry
proxy  an HTTP proxy that wants LOGIN, and answers in place of every destination
socks  the same for SOCKS5
count  reads to the end of its input, and only then answers with the number of bytes
"""

import base64
import http.server
import io
import json
import os
import socket
import socketserver
import sys
import tarfile

LOGIN = (b"me", b"canary:p@ss")
kind, address, port_file, log_file = sys.argv[1:]


def log(line):
    with open(log_file, "a", encoding="utf-8") as out:
        print(line, file=out)


def package():
    files = {
        "package.json": json.dumps({"name": "greeting", "version": "1.0.0"}),
        "index.js": "module.exports = 'hello from the registry'",
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo("package/" + name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Web(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        # As a careless server would, so that only the proxy stops a second request.
        self.close_connection = False

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def do_POST(self):
        self.reply(self.body())

    def do_GET(self):
        host = self.headers["Host"]
        log(f"GET {self.path} host={host} authorization={self.headers['Authorization']}")
        if self.path == "/greeting":
            dist = {"tarball": f"http://{host}/greeting.tgz"}
            version = {"name": "greeting", "version": "1.0.0", "dist": dist}
            listing = {"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
            self.reply(json.dumps({"name": "greeting", **listing}).encode())
        elif self.path == "/greeting.tgz":
            self.reply(package())
        else:
            self.reply(f"web {self.path}\n".encode())


class Proxy(Web):
    tunnelled = False

    def admitted(self):
        log(f"{self.command} {self.path}")
        wanted = "Basic " + base64.b64encode(b":".join(LOGIN)).decode()
        if self.tunnelled or self.headers["Proxy-Authorization"] == wanted:
            return True
        self.reply(f"bad login {self.headers['Proxy-Authorization']}".encode(), 407)
        return False

    def do_CONNECT(self):
        if self.admitted():
            self.tunnelled = True
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self.close_connection = False

    def do_GET(self):
        if self.admitted():
            self.reply(f"{kind} {self.path}\n".encode())


class Socks(Proxy):
    tunnelled = True

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        if (self.counted(), self.counted()) != LOGIN:
            self.wfile.write(b"\1\1")
            return
        self.wfile.write(b"\1\0")
        named = self.rfile.read(4)[3] == 3
        host = self.counted().decode() if named else socket.inet_ntoa(self.rfile.read(4))
        log(f"SOCKS {host}:{int.from_bytes(self.rfile.read(2), 'big')}")
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


class Count(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"%d bytes\n" % len(self.rfile.read()))


handlers = {"web": Web, "proxy": Proxy, "socks": Socks, "count": Count}
server = socketserver.ThreadingTCPServer((address, 0), handlers[kind])
with open(port_file + ".new", "w", encoding="utf-8") as port:
    print(server.server_address[1], file=port)
os.rename(port_file + ".new", port_file)
server.serve_forever()
