"""A test bed: a checkout with a home and a store of its own, and the seeded repositories for it."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import check, run

SMALL_FILES = 20
SEED = 1
COMMIT = 'echo "$1" >"bench-$1.txt" && git add -f "bench-$1.txt" && git commit -qnm "Add $1"'


def environment(lab, home):
    """Nothing of the caller's but PATH, so neither their settings nor their store play a part."""
    return {"HOME": str(home), "PATH": f"{lab.site.root}/bin:{os.environ['PATH']}",
            "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "GIT_CONFIG_NOSYSTEM": "1"}


def import_stream(files, refs):
    """Text files with a median of 2 kB and a long tail, eight to a folder, and tags on a history."""
    chance = random.Random(SEED)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(500)]
    text = "\n".join(" ".join(chance.choices(words, k=8)) for _ in range(10000)).encode()
    commit = b"commit refs/heads/main\nmark :%d\ncommitter Bench <b@example.invalid> %d +0000\ndata 0\n"
    yield commit % (1, 1700000000)
    for number in range(files):
        size = min(int(chance.lognormvariate(7.6, 1.0)), len(text) // 2)
        start = chance.randrange(len(text) - size)
        body = b"%d\n%s\n" % (number, text[start:start + size])
        yield b"M %s inline m%d/src/p%d/d%d/f%d.txt\ndata %d\n%s" % (
            b"755" if number % 100 == 99 else b"644", number // 512, number // 64 % 8,
            number // 8 % 8, number, len(body), body)
    for number in range(refs):
        if number % 10 == 0:
            yield commit % (number // 10 + 2, 1700000001 + number)
        yield b"reset refs/%s/r%d\nfrom :%d\n" % (
            b"tags" if number % 2 else b"heads", number, number // 10 + 2)


def generated(lab, files, refs=0):
    path = lab.site.root / f"generated-{files}-{refs}.git"
    if not path.exists():
        env = environment(lab, lab.site.root)
        run(["git", "init", "-q", "--bare", "--template=", "-b", "main", path], env)
        run(["git", "-C", path, "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0"],
            env, b"".join(import_stream(files, refs)))
    return path


class Bed:
    def __init__(self, lab, folder, source):
        self.lab = lab
        self.folder = folder
        self.repo = folder / "repo"
        self.store = folder / "home/.local/share/sessions"
        self.env = environment(lab, folder / "home")
        self.settings = {}
        (folder / "home/.config/sessions").mkdir(parents=True)
        (folder / "home/.gitconfig").write_text(
            "[user]\nname = Bench\nemail = b@example.invalid\n[gc]\nauto = 0\n")
        self.run("git", "clone", "-q", "--no-local", source, self.repo)
        self.git("checkout", "-q", "-B", "main")
        self.git("config", "--remove-section", "remote.origin")
        self.paths = self.git("ls-files", "-z").output.split("\0")[:-1]
        if len(self.paths) > SMALL_FILES:
            self.age([self.repo])

    def run(self, *argv, stdin=b""):
        return run(argv, self.env, stdin)

    def git(self, *argv, tree=None, stdin=b""):
        return self.run("git", "-C", tree or self.repo, *argv, stdin=stdin)

    def sessions(self, *argv):
        return self.run("sessions", "-C", self.repo, *argv)

    def configure(self, settings):
        self.settings.update(settings)
        (self.folder / "home/.config/sessions/config.json").write_text(json.dumps(self.settings))

    def age(self, trees):
        """Git hashes a file anew at each status until the index is a second younger than it."""
        time.sleep(1.05 - time.time() % 1)
        for tree in trees:
            self.git("status", "--porcelain", tree=tree)

    def new(self, name, *options):
        """Returns the time and the tree."""
        made = self.sessions("new", name, "--no-run", *options)
        return made.seconds, Path(made.output.strip())

    def add_worktree(self, name, *git_options):
        tree = self.folder / "peers" / name
        return self.git(*git_options, "worktree", "add", "-q", "-b", name, tree).seconds, tree

    def commit_in(self, tree, name):
        """Git's own one-file commit. Returns the time."""
        return self.run("env", "-C", tree, "sh", "-c", COMMIT, "sh", name).seconds

    def check_complete(self, tree):
        """By size, which reads no file and so warms nothing for the next sample."""
        for path in self.paths:
            ours, theirs = f"{tree}/{path}", f"{self.repo}/{path}"
            check(os.path.lexists(ours) and os.lstat(ours).st_size == os.lstat(theirs).st_size,
                  f"{ours} is missing, or differs from the main checkout's")

    def on_all_cores(self, work, items):
        """For setting up only."""
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def new_with_commits(self, names):
        self.on_all_cores(
            lambda name: self.sessions("new", name, "--", "sh", "-c", COMMIT, "sh", name), names)
        self.lab.reap()

    def trees(self):
        return {row["name"]: row["path"]
                for row in json.loads(self.sessions("list", "--json").output)}


def check_cleanup(output, action, count):
    """Returns the names that got the action."""
    rows = json.loads(output)["sessions"]
    names = [row["name"] for row in rows if row["action"] == action]
    check(len(names) == count, f"cleanup reports {action} for {len(names)} sessions, not {count}: "
          f"{[row for row in rows if row['action'] != action][-2:]}")
    return names
