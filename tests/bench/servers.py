"""The benchmark's own servers, on loopback: a forge, and a large download."""

import contextlib
import os
import shutil
import socket
import subprocess
import threading

from lab import check

CHUNK = 1_000_000


def start_forge(bed):
    """Makes the GitHub mock the bed's origin. Its repository borrows the bed's objects."""
    state = bed.folder / "forge"
    hosted = state / "repos/acme/app.git"
    bed.run("git", "init", "-q", "--bare", "--template=", "-b", "main", hosted)
    (hosted / "objects/info/alternates").write_text(f"{bed.repo}/.git/objects\n")
    if (bed.repo / ".git/shallow").exists():
        shutil.copy(bed.repo / ".git/shallow", hosted)
    bed.git("update-ref", "refs/heads/main", bed.git("rev-parse", "main").output.strip(),
            tree=hosted)
    mock = bed.lab.site.root / "support/quick_forge.py"
    server = subprocess.Popen(["python3", "-B", mock, state, str(os.getpid())], env=bed.env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    bed.lab.servers.add(server.pid)
    ports = server.stdout.readline().split()
    check(ports, "the forge did not start")
    host = f"127.0.0.1:{ports[0]}"
    bed.git("remote", "add", "origin", f"http://{host}/acme/app.git")
    bed.configure({"forges": {host: {"type": "github", "api": f"http://{host}/api/v3"}}})


def merge_all(bed):
    """Gives each session's branch a merged pull request. Returns how many there are."""
    state = bed.folder / "forge"
    listed = bed.git("for-each-ref", "--no-merged=main", "--format=%(refname:lstrip=2) %(objectname)",
                     "refs/heads/sessions/").output
    pulls = [(number, *line.split()) for number, line in enumerate(listed.splitlines(), 1)]
    updates = "".join(f"update refs/pull/{number}/head {tip}\n" for number, _, tip in pulls)
    bed.git("update-ref", "--stdin", tree=state / "repos/acme/app.git", stdin=updates.encode())
    (state / "pulls").write_text("".join(
        f"acme/app {number} merged {branch} {tip} acme/app main\n" for number, branch, tip in pulls))
    return len(pulls)


def serve_downloads(listener, megabytes):
    chunk = os.urandom(CHUNK)
    with contextlib.suppress(OSError):
        while True:
            with listener.accept()[0] as client, client.makefile("rb") as request:
                while request.readline().strip():
                    pass
                client.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
                               % (megabytes * CHUNK))
                for _ in range(megabytes):
                    client.sendall(chunk)


@contextlib.contextmanager
def download(megabytes):
    """Yields the port of a server that answers any request with that much, from memory."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve_downloads, args=(listener, megabytes), daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
