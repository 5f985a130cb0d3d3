#!/usr/bin/env python3
"""A GitHub Enterprise server on loopback: the pull request API, and git over HTTP.

Usage: github_mock.py DIR PID

Prints two ports and serves until process PID ends. The second port serves the same data as
another origin. The state is plain files in DIR, read at every request; tests/cli/forge.bash
writes them.

    repos/OWNER/NAME.git   bare repositories
    pulls                  lines of: repo number state branch sha head-repo base; the last one wins
    moved                  lines of: old-name new-name
    token                  if present, the only token that can see the repositories
    fault                  kind, number of requests to spoil (-1 for all), part of their path
    options                words: ignore-head, page-size=N
    requests               the log: port, client port, Authorization or "-", path
"""

import json
import os
import re
import select
import socketserver
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

API = "/api/v3"
STATE = Path(sys.argv[1])
LOCK = threading.Lock()


def rows(name):
    path = STATE / name
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def option(name):
    for (word,) in rows("options"):
        key, _, value = word.partition("=")
        if key == name:
            return value or True
    return None


def repositories():
    """Full names, oldest first, so that a position can serve as an id."""
    paths = sorted(STATE.glob("repos/*/*.git"), key=lambda p: (p / "HEAD").stat().st_mtime_ns)
    return [f"{path.parent.name}/{path.stem}" for path in paths]


def git_succeeds(repo, *args):
    command = ["git", "--git-dir", STATE / "repos" / f"{repo}.git", *args]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def repository_json(full_name):
    owner, name = full_name.split("/")
    return {"name": name, "full_name": full_name, "owner": {"login": owner}}


def pull_json(host, repo, number, state, branch, sha, head_repo, base):
    """The shape of a list entry: it has `merged_at`, and no `merged`."""
    owner, _, name = head_repo.partition("/")
    return {
        "number": int(number),
        "html_url": f"http://{host}/{repo}/pull/{number}",
        "state": "open" if state == "open" else "closed",
        "title": f"Work on {branch}",
        "closed_at": None if state == "open" else "2024-05-01T12:00:00Z",
        "merged_at": "2024-05-01T12:00:00Z" if state == "merged" else None,
        # An unmerged pull request has one too: that of its test merge.
        "merge_commit_sha": "f" * 40,
        "head": {
            "label": f"{owner}:{branch}",
            "ref": branch,
            "sha": sha,
            "user": {"login": owner},
            "repo": repository_json(head_repo) if name else None,
        },
        "base": {"ref": base, "repo": repository_json(repo)},
    }


def take_fault(path):
    with LOCK:
        for kind, left, *part in rows("fault"):
            if int(left) != 0 and "".join(part) in path:
                (STATE / "fault").write_text(" ".join([kind, str(int(left) - 1), *part]))
                return kind
    return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    fault = None

    def log_message(self, *_):
        pass

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def send_json(self, status, value, headers=None):
        headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
        self.send(status, json.dumps(value).encode(), headers)

    def refuse(self, status, message, headers=None):
        self.send_json(status, {"message": message}, headers)

    def do_POST(self):
        self.serve_git()

    def do_GET(self):
        if not self.path.startswith(API + "/"):
            return self.serve_git()
        credential = self.headers.get("Authorization", "-").replace(" ", ":")
        with LOCK, open(STATE / "requests", "a", encoding="utf-8") as log:
            print(self.server.server_address[1], self.client_address[1], credential, self.path,
                  file=log)
        self.fault = take_fault(self.path)
        return self.spoil() or self.serve_api()

    def spoil(self):
        """Answers with the current fault, unless it is one that only bends a normal answer."""
        spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3600}
        slow_down = "You have exceeded a secondary rate limit."
        answers = {
            "rate-limit": lambda: self.refuse(403, "API rate limit exceeded", spent),
            "retry-soon": lambda: self.refuse(429, slow_down, {"retry-after": 1}),
            "retry-late": lambda: self.refuse(403, slow_down, {"retry-after": 600}),
            "html": lambda: self.send(200, b"<html>Sign in to the guest network</html>"),
            "not-a-list": lambda: self.send_json(200, {"message": "Hello"}),
            "garbage-after": lambda: self.send(200, b"[] []"),
            "huge": lambda: self.send(200, b"[" + b" " * (40 << 20) + b"]"),
            "cut": lambda: self.send(200, b"[]", {"Content-Length": 99, "Connection": "close"}),
            "hang-up": lambda: setattr(self, "close_connection", True),
            "echo": lambda: self.refuse(400, f"\x1b[2J{self.headers.get('Authorization')}"),
            "redirect-loop": lambda: self.send(302, b"", {"Location": self.path}),
            "redirect-file": lambda: self.send(302, b"", {"Location": f"file://{STATE}/pulls"}),
            "redirect-away": lambda: self.send(307, b"", {"Location": ELSEWHERE + self.path}),
        }
        if self.fault and self.fault.isdigit():
            self.refuse(int(self.fault), self.responses[int(self.fault)][0])
        elif self.fault in answers:
            answers[self.fault]()
        else:
            return False
        return True

    def serve_api(self):
        token = rows("token")
        given = self.headers.get("Authorization")
        if not self.headers.get("User-Agent"):
            return self.refuse(403, "Please make sure your request has a User-Agent header")
        if self.headers.get("X-GitHub-Api-Version") != "2022-11-28":
            return self.refuse(400, "This server wants API version 2022-11-28")
        if token and given and given != f"Bearer {token[0][0]}":
            return self.refuse(401, "Bad credentials")
        url = urlsplit(self.path)
        match = re.fullmatch(API + r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?", url.path)
        # A private repository does not admit that it exists.
        if not match or (token and not given):
            return self.refuse(404, "Not Found")
        name, repo_id, rest = match.groups(default="")
        known = repositories()
        for old, new in rows("moved"):
            if old == name:
                location = f"{API}/repositories/{known.index(new)}{rest}?{url.query}"
                return self.refuse(301, "Moved Permanently", {"Location": location})
        for index, repo in enumerate(known):
            if repo.lower() == name.lower() or str(index) == repo_id:
                return self.serve_repository(repo, rest, dict(parse_qsl(url.query)))
        return self.refuse(404, "Not Found")

    def serve_repository(self, repo, rest, query):
        latest = {int(row[1]): row for row in rows("pulls") if row[0] == repo}
        pulls = [pull_json(self.headers["Host"], *latest[n]) for n in sorted(latest, reverse=True)]
        commit = re.fullmatch(r"/commits/(\w+)/pulls", rest)
        if not rest:
            return self.send_json(200, repository_json(repo))
        if rest == "/pulls":
            return self.send_page(self.filtered(pulls, query), query)
        if not commit:
            return self.refuse(404, "Not Found")
        if not git_succeeds(repo, "rev-parse", "--verify", "HEAD"):
            return self.refuse(409, "Git Repository is empty.")
        if not git_succeeds(repo, "cat-file", "-e", commit[1]):
            return self.refuse(422, f"No commit found for SHA: {commit[1]}")
        return self.send_page([p for p in pulls if self.brings(repo, p, commit[1])], query)

    @staticmethod
    def filtered(pulls, query):
        state = query.get("state", "open")
        owner, colon, branch = query.get("head", "").partition(":")
        if colon and not option("ignore-head"):
            pulls = [p for p in pulls if p["head"]["ref"] == branch
                     and p["head"]["user"]["login"].lower() == owner.lower()]
        return [p for p in pulls if state in ("all", p["state"])]

    @staticmethod
    def brings(repo, pull, sha):
        """Only open and merged pull requests are associated with a commit."""
        return (pull["state"] == "open" or pull["merged_at"]) and git_succeeds(
            repo, "merge-base", "--is-ancestor", sha, pull["head"]["sha"])

    def send_page(self, pulls, query):
        size = min(int(query.get("per_page", 30)), int(option("page-size") or 100))
        page = int(query.get("page", 1))
        last = page + 1 if self.fault == "endless" else -(-len(pulls) // size)
        origin = ELSEWHERE if self.fault == "link-away" else f"http://{self.headers['Host']}"
        links = [("prev", page - 1)] if page > 1 else []
        links += [("next", page + 1), ("last", last)] if page < last else []
        link = ", ".join(
            f'<{origin}{urlsplit(self.path).path}?{urlencode({**query, "page": n})}>; rel="{rel}"'
            for rel, n in links)
        for pull in pulls:
            if self.fault == "bad-sha":
                pull["head"]["sha"] = "--not-a-commit"
            if self.fault == "no-merged-at":
                del pull["merged_at"]
        self.send_json(200, pulls[(page - 1) * size:page * size], {"Link": link} if link else {})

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


def listen():
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]


if __name__ == "__main__":
    owner_ended = os.pidfd_open(int(sys.argv[2]))
    ports = listen(), listen()
    ELSEWHERE = f"http://127.0.0.1:{ports[1]}"
    print(*ports, flush=True)
    select.select([owner_ended], [], [])
