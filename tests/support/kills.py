"""Kills `new`, `rm --force`, `cleanup` and `restore` at random points, and checks what is left.

Run by tests/cli/crash.bats, in a repository that has the sessions named in SESSIONS below.
KILLS says how many kills must land before their command has ended. SEED fixes the random
numbers, but where a kill lands also depends on the machine's timing.
"""

import collections
import contextlib
import json
import os
import random
import select
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

KILLS = int(os.environ.get("KILLS") or 200)
SEED = int(os.environ.get("SEED") or random.randrange(10**9))
STORE = Path(os.environ["STORE"])
MODES = ("worktree", "clone")
SESSIONS = [f"{kind}-{mode}" for kind in ("dirty", "merged") for mode in MODES]
INTENTS = {
    "new": ("creating",),
    "rm": ("removing", "deleting"),
    "cleanup": ("removing", "deleting"),
    "restore": ("restoring", "placing"),
}
# The mean time in seconds after which a kill that waits for an intent follows it.
AIM_DELAY = {"creating": 0.02, "removing": 0.02, "deleting": 0.003, "restoring": 0.02}
CHECK_EVERY = 50

rng = random.Random(SEED)
history = collections.deque(maxlen=8)


def require(holds, *complaint):
    if not holds:
        sys.exit("\n".join(map(str, (f"SEED={SEED}, after:", *history, *complaint))))


def require_same(actual, expected, what):
    require(actual == expected, f"{what} changed:", set(actual) ^ set(expected))


def run(*argv, quiet=False):
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    require(done.returncode == 0 and not (quiet and done.stderr), argv, done.stdout, done.stderr)
    return done.stdout


def database():
    # Read-only, so that closing it does not tidy the log that the next command must recover.
    return contextlib.closing(sqlite3.connect(f"file:{STORE}/sessions.db?mode=ro", uri=True))


def query(sql, *values):
    with database() as db:
        return db.execute(sql, values).fetchall()


def state_of(name):
    rows = query("SELECT state FROM sessions WHERE name = ? ORDER BY id DESC", name)
    return rows[0][0] if rows else "absent"


def files_below(root):
    """Every name, mode and byte."""
    for path in root.rglob("*"):
        if path.is_symlink():
            yield str(path), os.readlink(path)
        else:
            yield str(path), path.stat().st_mode, path.is_file() and path.read_bytes()


def traces():
    """All that a session adds to the repository and the store."""
    folders = (Path(".git"), Path(".git/worktrees"), STORE / "s", STORE / "pools")
    return [
        *run("git", "for-each-ref").splitlines(),
        Path(".git/config").read_text(),
        *sorted(str(path) for folder in folders for path in folder.glob("*")),
        *query("SELECT id, state FROM sessions"),
    ]


class Session:
    def __init__(self, name):
        self.name = name
        self.removal = "rm" if name.startswith("dirty") else "cleanup"
        [(number, tree)] = query("SELECT id, tree FROM sessions WHERE name = ?", name)
        self.dir, self.tree = STORE / "s" / str(number), Path(tree)
        self.expected = self.work()

    def git(self, *args):
        """What the agent's git would do, without the cost of a sandbox."""
        return run("git", "-C", self.tree, f"--git-dir={self.dir}/git", "--work-tree=.", *args)

    def work(self):
        return {
            *files_below(self.tree),
            *files_below(self.dir / "home"),
            (self.dir / "git/HEAD").read_text(),
            (self.dir / "git/logs/refs/stash").read_text(),
            self.git("diff", "--cached", "HEAD"),
            self.git("show", "refs/stash", "HEAD", "side", "mark"),
        }

    def add_work(self):
        """A commit that the host has not seen, so that the removal has to save it."""
        text = str(rng.random())
        if self.name.startswith("dirty"):
            (self.tree / "committed").write_text(text)
            self.git("commit", "-qm", text, "committed")
        else:
            commit = self.git("commit-tree", "-p", "side", "-m", text, "side^{tree}")
            self.git("update-ref", "refs/heads/side", commit.strip())
        self.expected = self.work()

    def check(self):
        if state_of(self.name) == "removed":
            require(not self.tree.exists(), "a removed session has a tree")
            return
        require_same(self.work(), self.expected, f"the work in {self.name}")
        require(not (self.dir / "archive").exists(), "a session that is there has an archive")
        if self.name.endswith("worktree"):
            head = run("git", "-C", self.tree, "symbolic-ref", "HEAD").strip()
            require(head == f"refs/heads/sessions/{self.name}", f"the host's HEAD is {head}")


class Killer:
    def __init__(self):
        self.sessions = {name: Session(name) for name in SESSIONS}
        self.seconds = {}
        self.hits = collections.Counter()
        self.groups = 0

    @staticmethod
    def argv(command, name):
        options = {
            "new": ["--no-run"] + ["--clone"] * name.endswith("clone"),
            "rm": ["--force"],
            "cleanup": ["--yes"],
        }
        return ["sessions", command, *options.get(command, []), name]

    def complete(self, command, name):
        history.append(f"{command} {name}, undisturbed")
        started = time.monotonic()
        output = run(*self.argv(command, name))
        self.seconds[command, name] = time.monotonic() - started
        wanted = "ready" if command in ("new", "restore") else "removed"
        require(state_of(name) == wanted, f"it is not {wanted}", output)

    @staticmethod
    def await_intent(name, intent, ended):
        with database() as db:
            while not select.select([ended], [], [], 0.0005)[0]:
                sql = "SELECT 1 FROM sessions WHERE name = ? AND state = ?"
                if db.execute(sql, (name, intent)).fetchall():
                    return

    def kill(self, command, name, aim):
        """Counts the kill only if the command had not ended."""
        group, fraction = rng.random() < 0.5, rng.random()
        started = time.monotonic()
        with subprocess.Popen(
            self.argv(command, name),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as child:
            ended = os.pidfd_open(child.pid)
            if aim:
                self.await_intent(name, aim, ended)
            span = 2 * AIM_DELAY.get(aim, 0) if aim else self.seconds[command, name]
            select.select([ended], [], [], fraction * span)
            (os.killpg if group else os.kill)(child.pid, signal.SIGKILL)
            os.close(ended)
            if child.wait() != -signal.SIGKILL:
                history.append(f"{command} {name}, too quick to kill")
                require(child.returncode == 0, child.stderr.read().decode())
                self.seconds[command, name] = time.monotonic() - started
                return
        state = state_of(name)
        if (command, state) == ("new", "removed"):
            state = "absent"  # that row is an earlier session's
        history.append(f"{command} {name}, {'group' if group else 'process'} killed in {state}")
        self.hits[command, name.split("-")[1], state] += 1
        self.groups += group

    @staticmethod
    def recover():
        json.loads(run("sessions", "list", "--json", quiet=True))
        rows = query("SELECT name, state FROM sessions WHERE state NOT IN ('ready', 'removed')")
        require(not rows, "unsettled:", rows)
        # A write that had no intent on record may still be finishing.
        run("flock", ".git", "true")
        locks = [*Path(".git").rglob("*.lock"), *STORE.glob("s/*/git/**/*.lock")]
        require(not locks, "git's locks were left:", locks)
        used = {str(pool) for (pool,) in query("SELECT pool_id FROM sessions WHERE pool_id")}
        require({path.name for path in STORE.glob("pools/*")} <= used, "a pool was left")

    def kill_new(self, mode, aim):
        name = f"fresh-{mode}"
        if ("new", name) not in self.seconds:
            self.complete("new", name)
            self.complete("rm", name)
        before = traces()
        self.kill("new", name, aim)
        self.recover()
        if state_of(name) != "ready":
            require_same(traces(), before, "what an undone `new` left")
            return
        status = run("sessions", "exec", name, "--", "git", "status", "-sb")
        require(status == f"## sessions/{name}\n", "the new tree is not whole:", status)
        self.complete("rm", name)

    def bring_to(self, state, session):
        if state_of(session.name) != state:
            self.complete("restore" if state == "ready" else session.removal, session.name)
            session.check()

    def kill_change(self, command, session, aim):
        self.bring_to("removed" if command == "restore" else "ready", session)
        if command != "restore" and rng.random() < 0.3:
            session.add_work()
        self.kill(command, session.name, aim)
        self.recover()
        session.check()

    def check_everything(self):
        # What only an archive refers to must outlast this.
        run("git", "gc", "--quiet", "--prune=now")
        for session in self.sessions.values():
            self.bring_to("ready", session)
            session.check()
            session.git("fsck", "--no-dangling")
        run("git", "fsck", "--strict", "--no-dangling", quiet=True)

    def never_hit(self):
        return [
            (command, mode, intent)
            for command, intents in INTENTS.items()
            for mode in MODES
            for intent in intents
            if not self.hits[command, mode, intent]
        ]

    def kill_in(self, command, mode, intent):
        if command == "new":
            self.kill_new(mode, intent)
        else:
            kind = "merged" if command == "cleanup" else "dirty"
            self.kill_change(command, self.sessions[f"{kind}-{mode}"], intent)

    def kill_any(self):
        session = self.sessions[rng.choice(SESSIONS)]
        command = "restore" if state_of(session.name) == "removed" else session.removal
        if rng.random() < 0.25:
            command = "new"
        # Some intents last for a hundredth of their command, which chance alone would miss.
        aim = rng.choice(INTENTS[command]) if rng.random() < 0.3 else None
        if command == "new":
            self.kill_new(rng.choice(MODES), aim)
        else:
            self.kill_change(command, session, aim)

    def main(self):
        for session in self.sessions.values():
            self.bring_to("removed", session)
            self.bring_to("ready", session)
        checked = 0
        while (landed := sum(self.hits.values())) < KILLS:
            self.kill_any()
            if landed >= checked + CHECK_EVERY:
                checked = landed
                self.check_everything()
                print(f"{landed} kills", flush=True)
        for _ in range(100):
            for command, mode, intent in self.never_hit():
                self.kill_in(command, mode, intent)
        self.check_everything()
        for (command, mode, state), count in sorted(self.hits.items()):
            print(f"{command:8} {mode:9} {state:10} {count}")
        require(not self.never_hit(), "no kill landed in:", self.never_hit())
        print(f"{sum(self.hits.values())} kills, {self.groups} of a whole group: nothing lost")


if __name__ == "__main__":
    print(f"SEED={SEED}", flush=True)
    Killer().main()
