"""What the loopback forges share: their state, faults, paging, ETags, and git over HTTP.

Usage: github_mock.py DIR PID, or gitlab_mock.py DIR PID

Each prints two ports and serves until process PID ends. The second port serves the same data as
another origin. The state is plain files in DIR, read at every request; tests/cli/forge.bash
writes them.

    repos/PATH.git   bare repositories
    pulls            lines of: repo number state branch sha head-repo base; the last one wins
    moved            lines of: old-name new-name
    token            if present, the only token that can see the repositories
    fault            kind, number of requests to spoil (-1 for all), part of "METHOD:path"
    options          words: ignore-head, page-size=N, pulls-off=REPO
    forks            lines of: repo parent
    checks           lines of: sha name passed|failed|pending
    reviews          lines of: number author approved|changes_requested
    comments         lines of: number author open|resolved|general text, with escapes as in JSON
    requests         the log: port, client port, Authorization or "-", METHOD:path, status
    created          the body of each request that opened a pull request, one to a line
"""

import hashlib
import json
import os
import select
import socketserver
import subprocess
import sys
import threading
import time
from collections import namedtuple
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

STATE = Path(sys.argv[1])
LOCK = threading.Lock()
PORTS = []

# The head_repo of a deleted fork is just its owner.
Pull = namedtuple("Pull", "repo number state branch sha head_repo base")
Comment = namedtuple("Comment", "id author state body")
# Whether each has write access.
USERS = {"writer": True, "reader": False}


def rows(name):
    path = STATE / name
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def option(name):
    for (word,) in rows("options"):
        key, _, value = word.partition("=")
        if key == name:
            return value or True
    return None


def parent_of(repo):
    return dict(rows("forks")).get(repo)


def checks_of(sha):
    """The latest state of each, by name."""
    return {name: state for commit, name, state in rows("checks") if commit == sha}


def reviews_of(number):
    return [(author, state) for n, author, state in rows("reviews") if int(n) == number]


def comments_of(number):
    return [Comment(i, author, state, json.loads(f'"{" ".join(words)}"'))
            for i, (n, author, state, *words) in enumerate(rows("comments"), 1) if int(n) == number]


def user_id(login):
    return list(USERS).index(login) + 1


def repositories():
    """Full names, oldest first, so that a position can serve as an id."""
    root = STATE / "repos"
    paths = [*root.glob("*/*.git"), *root.glob("*/*/*.git")]
    paths.sort(key=lambda path: (path / "HEAD").stat().st_mtime_ns)
    return [str(path.relative_to(root).with_suffix("")) for path in paths]


def find_repository(name):
    """Its present name, or None."""
    name = dict(rows("moved")).get(name, name)
    return next((repo for repo in repositories() if repo.lower() == name.lower()), None)


def git_dir(repo):
    return STATE / "repos" / f"{repo}.git"


def git(repo, *args):
    """Standard output, or None if git fails."""
    done = subprocess.run(["git", "--git-dir", git_dir(repo), *args], capture_output=True,
                          text=True, check=False)
    return None if done.returncode else done.stdout.strip()


def branch_tip(repo, branch):
    return git(repo, "rev-parse", "--verify", f"refs/heads/{branch}")


def pulls_of(repo):
    """Newest first."""
    latest = {int(row[1]): Pull(*row) for row in rows("pulls") if row[0] == repo}
    return [latest[number]._replace(number=number) for number in sorted(latest, reverse=True)]


def pulls_with(repo, sha, ref):
    """Those that bring a commit, or None if the repository lacks it."""
    refs = git(repo, "for-each-ref", "--format=%(refname)", "--contains", sha)
    return None if refs is None else [p for p in pulls_of(repo) if ref % p.number in refs.split()]


def is_duplicate(repo, head_repo, branch):
    return any((p.state, p.head_repo, p.branch) == ("open", head_repo, branch)
               for p in pulls_of(repo))


def open_pull(repo, head_repo, branch, base, ref, body):
    number = max((pull.number for pull in pulls_of(repo)), default=0) + 1
    pull = Pull(repo, number, "open", branch, branch_tip(head_repo, branch), head_repo, base)
    git(repo, "fetch", git_dir(head_repo), f"refs/heads/{branch}:{ref % number}")
    append("pulls", *pull)
    append("created", json.dumps(body))
    return pull


def append(name, *words):
    with LOCK, open(STATE / name, "a", encoding="utf-8") as file:
        print(*words, file=file)


def take_fault(path):
    with LOCK:
        for kind, left, *part in rows("fault"):
            if int(left) != 0 and "".join(part) in path:
                if int(left) > 0:
                    (STATE / "fault").write_text(" ".join([kind, str(int(left) - 1), *part]))
                return kind
    return None


class Handler(BaseHTTPRequestHandler):
    """A forge adds serve_api and refuse_rate."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    fault = body = url = query = None

    def log_message(self, *_):
        pass

    def send(self, status, body, headers=None):
        if status == 201 and self.fault == "lost-reply":
            self.hang_up()
            return
        self.log(status)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def send_json(self, status, value, headers=None):
        headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
        body = json.dumps(value).encode()
        if status == 200 and self.command == "GET":
            headers["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                status, body, headers = 304, b"", {"ETag": headers["ETag"]}
        self.send(status, body, headers)

    def refuse(self, status, message, headers=None):
        self.send_json(status, {"message": message}, headers)

    def do_GET(self):
        if not self.path.startswith("/api/"):
            return self.serve_git()
        self.body = self.read_body()
        self.url = urlsplit(self.path)
        self.query = dict(parse_qsl(self.url.query))
        self.fault = take_fault(f"{self.command}:{self.path}")
        if self.body and self.headers.get("Content-Type") != "application/json":
            return self.refuse(415, "Unsupported Media Type")
        return self.spoil() or self.serve_api()

    do_POST = do_GET

    def log(self, status):
        if self.path.startswith("/api/"):
            append("requests", self.server.server_address[1], self.client_address[1],
                   self.headers.get("Authorization", "-").replace(" ", ":"),
                   f"{self.command}:{self.path}", status)

    def hang_up(self):
        self.log("-")
        self.close_connection = True

    def stall(self):
        """Until the client gives up."""
        self.hang_up()
        self.rfile.read(1)

    def access(self):
        """One of "granted", "wrong" for a bad token, or "none" if a needed one is absent."""
        token = rows("token")
        given = self.headers.get("Authorization")
        if not token or given == f"Bearer {token[0][0]}":
            return "granted"
        return "wrong" if given else "none"

    def spoil(self):
        """Answers with the current fault, unless it is one that only bends a normal answer."""
        slow_down = "You have exceeded a secondary rate limit."
        answers = {
            "rate-limit": lambda: self.refuse_rate(int(time.time()) + 3600),
            "retry-soon": lambda: self.refuse(429, slow_down, {"retry-after": 1}),
            "retry-late": lambda: self.refuse(429, slow_down, {"retry-after": 600}),
            "html": lambda: self.send(200, b"<html>Sign in to the guest network</html>"),
            "not-a-list": lambda: self.send_json(200, {"message": "Hello"}),
            "garbage-after": lambda: self.send(200, b"[] []"),
            "huge": lambda: self.send(200, b"[" + b" " * (17 << 20) + b"]"),
            "cut": lambda: self.send(200, b"[]", {"Content-Length": 99, "Connection": "close"}),
            "hang-up": self.hang_up,
            "stall": self.stall,
            "echo": lambda: self.refuse(400, f"\x1b[2J{self.headers.get('Authorization')}"),
            "redirect-loop": lambda: self.send(301, b"", {"Location": self.path}),
            "redirect-file": lambda: self.send(302, b"", {"Location": f"file://{STATE}/pulls"}),
            "redirect-away": lambda: self.send(307, b"", {"Location": elsewhere() + self.path}),
        }
        if self.fault and self.fault.isdigit():
            self.refuse(int(self.fault), self.responses[int(self.fault)][0])
        elif self.fault in answers:
            answers[self.fault]()
        else:
            return False
        return True

    def send_page(self, items):
        size = min(int(self.query.get("per_page", 20)), int(option("page-size") or 100))
        page = int(self.query.get("page", 1))
        last = page + 1 if self.fault == "endless" else -(-len(items) // size)
        origin = elsewhere() if self.fault == "link-away" else f"http://{self.headers['Host']}"
        links = [("prev", page - 1)] if page > 1 else []
        links += [("next", page + 1), ("last", last)] if page < last else []
        link = ", ".join(
            f'<{origin}{self.url.path}?{urlencode({**self.query, "page": n})}>; rel="{rel}"'
            for rel, n in links)
        headers = {"Link": link} if link and self.fault != "no-link" else {}
        headers.update(self.page_headers(page, last))
        self.send_json(200, items[(page - 1) * size:page * size], headers)

    def page_headers(self, _page, _last):
        return {}

    def shown_sha(self, pull):
        return "--not-a-commit" if self.fault == "bad-sha" else pull.sha

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while True:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                return body

    def serve_git(self):
        url = urlsplit(self.path)
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(STATE / "repos"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REMOTE_USER": "tester",  # without one, pushing is off
        }
        output = subprocess.run(["git", "http-backend"], input=self.read_body(), env=env,
                                stdout=subprocess.PIPE, check=False).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send(int(headers.pop("Status", "200").split()[0]), body, headers)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, request, client_address):
        """A client may hang up on a spoiled answer."""
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


def elsewhere():
    return f"http://127.0.0.1:{PORTS[1]}"


def serve(handler):
    owner_ended = os.pidfd_open(int(sys.argv[2]))
    for _ in range(2):
        server = Server(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        PORTS.append(server.server_address[1])
    print(*PORTS, flush=True)
    select.select([owner_ended], [], [])
