"""Removes and restores random sessions, and checks that only what may go is gone, and is reported.

Usage: round_trips.py, in an empty folder, with `sessions` on PATH. Each seed has a home, a store
and a repository of its own below that folder.

SEED is the first seed, and ROUNDS their number. KEEP_GOING=1 goes on after a seed has failed.
NO_ALLOWANCE=1 leaves out the setting cleanup.keepUpTo, for a program that is older than it.

A path is written as `sessions` reports it: relative to the tree, or starting with ~ or /tmp.
"""

import collections
import hashlib
import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

KIB = 1024
DEFAULT_ALLOWANCE = 20 * KIB * KIB
SMALL_ALLOWANCE = 256 * KIB
LARGE = 600 * KIB
SPARSE = 1024 * KIB

NAMES = ["a.txt", "b.txt", "c.csv", "run.sh", "x.bin", "n.ipynb", "w.u16", "m.o", "debug.log",
         "keep.log", "with space.txt", "-dash", "new\nline.txt", "caf\xe9", "\udcff\udcfe.csv",
         "a*b", "back\\slash", '"quote']
FOLDERS = ["", "", "", "src/", "src/", "src/deep/", "web/", "odd \n\udcfe/"]
OUTSIDE = ["~/", "~/notes/", "~/.cache/", "~/.cache/tool/deep/", "/tmp/", "/tmp/job/deep/"]
PATTERNS = ["*", "*", "*.txt", "*.txt", "*.csv", "*.bin", "*.ipynb", "src/**"]
RULES = ["text", "text eol=lf", "text eol=crlf", "text=auto", "text=auto", "text=auto eol=crlf",
         "-text", "binary", "ident", "filter=strip", "filter=strip", "filter=upper"]
ENCODINGS = ["*.u16 working-tree-encoding=UTF-16LE text",
             "*.csv working-tree-encoding=ISO-8859-1"]
IGNORES = ["*.o", "*.log", "!keep.log", "*.bin", "deep/", "/web", "!*.txt", "*.csv", "src/*"]
SETTINGS = [("core.autocrlf", "true"), ("core.autocrlf", "input"), ("core.eol", "crlf"),
            ("core.fileMode", "false"), ("core.fileMode", "false"), ("core.trustCtime", "false"),
            ("status.showUntrackedFiles", "no")]
FILTERS = [("filter.strip.clean", "sed /OUTPUT/d"), ("filter.upper.clean", "tr A-Z a-z"),
           ("filter.upper.smudge", "tr a-z A-Z")]

# Each folder's marker, relative to the folder's parent.
TOOL_FOLDERS = {"node_modules": "package.json", ".venv": ".venv/pyvenv.cfg",
                "__pycache__": "__pycache__/m.pyc", "tagged": "tagged/CACHEDIR.TAG"}
SCRATCH_FOLDERS = {"build": "package.json", "dist": "package.json", "target": "Cargo.toml"}
MARKERS = TOOL_FOLDERS | SCRATCH_FOLDERS
SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55\n"
HOME_TOOL_FOLDER = "~/.npm/_cacache"
UNTOUCHED = "plain/untouched.c"
INCLUDED = "data/media"

# Files are backdated, since git reads again whatever is as young as its index.
PRELUDE = r"""
export GIT_{AUTHOR,COMMITTER}_{NAME=T,EMAIL=t@example.invalid,DATE='1700000000 +0000'}
export GIT_EDITOR=true
room() { [[ $1 != */* || -d ${1%/*}/ ]] || mkdir -p -- "${1%/*}"; }
vacate() { room "$1"; [[ ! -L $1 && ! -p $1 ]] || rm -f -- "$1"; }
put() { vacate "$1"; printf %b "$2" >"$1"; touch -d "@$((1600000000 + ++tick))" -- "$1"; }
line() { room "$1"; printf '%s\n' "${@:2}" >>"$1"; }
regular() { [[ -f $1 && ! -L $1 ]]; }
section() { printf '\1%s\1' "$1"; }
state() (
    cd -- "$2" || exit
    section "$1:HEAD"; git rev-parse HEAD --symbolic-full-name HEAD
    section "$1:refs"; git for-each-ref refs/heads refs/tags
    section "$1:log"; git log --format=%H --branches --tags HEAD --
    section "$1:stashes"; git log -g --format='%H %gs' refs/stash --
    section "$1:index"; git ls-files --stage -v -z
    section "$1:staged"; git diff --cached --raw --no-renames
)
"""
SESSION_STATE = r"""
section :operation; (cd "$git_dir" && cat MERGE_HEAD MERGE_MSG rebase-merge/{onto,orig-head,done})
section :rules; cat "$git_dir"/info/{attributes,exclude}
"""

Entry = collections.namedtuple("Entry", "mode content sparse")
seen = collections.Counter()


class Failure(Exception):
    """Its arguments are pairs: a kind of fault, and the details."""


def quoted(text):
    """As one word of bash, in printable characters."""
    if text.startswith("~/"):
        return "~/" + quoted(text[2:])
    if re.fullmatch(r"[\w./=-]+", text, re.ASCII):
        return text
    return "$'" + escaped(os.fsencode(text), "\\x{:02x}") + "'"


def escaped(data, form):
    return "".join(chr(c) if 32 <= c < 127 and c not in b"'\\" else form.format(c) for c in data)


def within(path, folder):
    return path == folder or path.startswith(folder + "/")


def within_any(path, folders):
    """JSON shows a byte that is not UTF-8 as U+FFFD, so `folders` may have the name that way."""
    shown = "".join("\ufffd" if "\udc80" <= letter <= "\udcff" else letter for letter in path)
    return any(within(path, folder) or within(shown, folder) for folder in folders)


class Author:
    """Writes the scripts of one seed. A step may fail, as it may for an agent."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.files, self.caches, self.repositories = [], [], []
        self.converts_all = False

    def take(self):
        script, self.lines = "\n".join(self.lines) + "\n", []
        return script

    def say(self, template, *words):
        self.lines.append(template.format(*map(quoted, words)))

    def chance(self, probability):
        return self.rng.random() < probability

    def content(self, path):
        rng = self.rng
        if path.endswith(".u16"):
            return rng.choice(["wide\n", "wide\r\nmixed\n"]).encode("utf-16-le")
        parts = rng.choice([[b"one\n", b"Two\n"], [b"one\r\n", b"two\r\n"],
                            [b"lf\n", b"crlf\r\n", b"cr\r", b"no end"],
                            [b"\x89PNG\r\n\x1a\n\0", b"\0\r\n", b"\xff"],
                            [b"$Id$\n", b"$Id: mine $\n"],
                            [b"code\n", b"OUTPUT %d\n" % rng.randrange(99)]])
        return b"".join(rng.choices(parts, k=rng.choice([0, 2, 3, 5])))

    def put(self, path, content=None):
        data = self.content(path) if content is None else content
        self.lines.append(f"put {quoted(path)} '" + escaped(data, "\\x{:02x}") + "'")

    def new_path(self, folders=FOLDERS):
        return self.rng.choice(folders) + self.rng.choice(NAMES)

    def any_path(self):
        return self.new_path(self.rng.choice([FOLDERS, OUTSIDE]))

    def old_path(self):
        return self.rng.choice(self.files)

    def create(self):
        self.files.append(self.new_path())
        self.put(self.files[-1])

    def edit(self):
        self.put(self.old_path())

    def edit_unseen(self):
        """The size and the date stay, so git goes by the index if the second has not changed."""
        self.say("regular {0} && [[ -s {0} ]] && was=$(stat -c %y -- {0}) && printf Z 1<>{0} && "
                 'touch -d "$was" -- {0}', self.old_path())

    def create_outside(self):
        self.put(self.new_path(OUTSIDE))

    def special_file(self):
        path, kind = self.any_path(), self.rng.choice(["link", "link", "hard", "fifo", "empty",
                                                       "sparse"])
        if kind == "link":
            self.say("room {0}; ln -sfn -- {1} {0}", path,
                     self.rng.choice(["a.txt", "..", "/nowhere", "new\nline.txt"]))
        elif kind == "hard":
            self.say("room {0}; regular {1} && ln -f -- {1} {0}", self.new_path(), self.old_path())
        elif kind == "fifo":
            self.say("room {0}; mkfifo -- {0}", path + ".pipe")
        elif kind == "empty":
            self.say("mkdir -p -- {}", path + ".d/empty")
        else:
            self.say(f"put {{0}} head; truncate -s {SPARSE} -- {{0}}", path + ".img")

    def change_mode(self):
        if self.chance(0.7):
            mode = self.rng.choice(["755", "755", "600", "664", "444", "700", "2755"])
            self.say("regular {1} && chmod {0} -- {1}", mode, self.old_path())
        else:
            self.say("chmod {} -- {}", self.rng.choice(["700", "775", "1777"]),
                     self.rng.choice(FOLDERS[3:] + ["~/notes", "/tmp/job"]))

    def configure(self, pairs, scopes):
        scope = self.rng.choice(scopes)
        for key, value in pairs:
            self.converts_all |= key in ("core.autocrlf", "core.eol")
            self.say("git config {} {} {}", scope, key, value)

    def setting(self):
        self.configure([self.rng.choice(SETTINGS)], ["--local", "--local", "--global"])

    def attributes(self):
        rng = self.rng
        rule = f"{rng.choice(PATTERNS)} {rng.choice(RULES)}"
        rule = rng.choice(ENCODINGS) if self.chance(0.15) else rule
        target = rng.choice([".gitattributes"] * 3 + [
            "src/.gitattributes", "src/deep/.gitattributes", '"$git_dir"/info/attributes',
            "~/.config/git/attributes"])
        self.converts_all |= rule.startswith("* ") and not target.startswith("src/")
        if "filter" in rule:
            self.configure(FILTERS, ["--local", "--global"])
        if self.chance(0.2):
            self.say(f"rm -f {target}")
        self.say(f"line {target} {{}}", rule)

    def converted_file(self):
        """A rule, and files that git adds under it."""
        self.attributes()
        for name in self.rng.sample(NAMES[:7], 3):
            self.files.append(self.rng.choice(["", "src/", "src/deep/"]) + name)
            self.put(self.files[-1])
        self.say("git add -- {} {} {}", *self.files[-3:])

    def ignore(self, *patterns):
        nested = [] if patterns else ["src/.gitignore", "web/.gitignore"]
        target = self.rng.choice([".gitignore", ".gitignore", '"$git_dir"/info/exclude', *nested])
        patterns = patterns or self.rng.sample(IGNORES, 2)
        self.say(f"line {target}" + " {}" * len(patterns), *patterns)

    def cache(self):
        """A tool's folder or a scratch one, or something that only resembles one."""
        rng = self.rng
        parent, name = rng.choice(["", "", "web/"]), rng.choice(list(MARKERS))
        folder = parent + name
        self.caches.append(folder)
        if self.chance(0.85):
            self.put(parent + MARKERS[name], SIGNATURE if name == "tagged" else b"{}\n")
        inner = [self.new_path([folder + "/", folder + "/lib/", folder + "/lib/deep/"])
                 for _ in range(rng.randint(1, 3))]
        for path in inner:
            self.put(path)
        self.ignore(*rng.choice([[name], [name + "/"], ["/" + folder], [name + "/"], [name],
                                 [folder + "/*"], [folder + "/*", f"!{folder}/lib"],
                                 [name, "!" + name], ["*.o", "*.pyc"]]))
        if self.chance(0.1):
            self.files.append(inner[0])
            self.say("git add -f -- {}", inner[0])

    def home_cache(self):
        self.put(self.new_path([HOME_TOOL_FOLDER + "/index/"]))
        self.put("~/.npm/notes")

    def large_file(self):
        folder = self.rng.choice([cache + "/" for cache in self.caches] + OUTSIDE)
        self.say(f"room {{0}}; yes | head -c {LARGE} >{{0}}", folder + "large")

    def repository(self):
        rng = self.rng
        parent = rng.choice(["", "vendor/", "~/", "~/.cache/", "/tmp/", "/tmp/job/",
                             HOME_TOOL_FOLDER + "/"] + [cache + "/" for cache in self.caches] * 2)
        path = f"{parent}repo{len(self.repositories)}"
        self.repositories.append(path)
        if parent == "vendor/":
            self.ignore("vendor/")
        make = rng.choice(["git clone -q . {0}", "git clone -q . {0}", "git clone -qs . {0}",
                           "git clone -q --no-local . {0}", "git worktree add -q --detach {0}",
                           f"git worktree add -qb side{len(self.repositories)} {{0}}"])
        untracked = "echo work >unsaved"
        staged = untracked + " && git add unsaved"
        committed = staged + " && git commit -qm Mine"
        work = rng.choice([None, untracked, staged, committed, committed,
                           staged + " && git stash -q"])
        # The commits and stashes of a worktree are the session's own, and are saved with those.
        unsaved = work in (untracked, staged) or (work and "clone" in make)
        self.say("room {0}; " + make + (f" && (cd {{0}} && {work})" if work else "")
                 + (" && unsaved+=({1})" if unsaved else ""), path, "=" + path)

    def git_step(self):
        number = str(self.rng.randrange(3))
        template = self.rng.choice([
            "git add -- {0}", "git add -A", "git add -f -- {0}", "git add -N .",
            "git commit -qm Staged", "git commit -qam Tracked", "git commit -q --amend -m Again",
            "git reset -q --soft HEAD~", "git reset -q HEAD~", "git reset -q --hard HEAD~",
            "git stash -q", "git stash -qu", "git stash -q --keep-index", "git stash pop -q",
            "git branch own{2}", "git switch -qc other{2}", "git switch -q --detach",
            "git tag light{2}", "git tag -am Note v{2}", "room {1}; git mv -- {0} {1}",
            "git rm -qf -- {0}", "git rm -q --cached -- {0}", "rm -f -- {0}",
            "git update-index --chmod=+x -- {0}"])
        self.say(template, self.old_path(), self.new_path(), number)

    def hide_from_git(self):
        path = self.old_path()
        flag = self.rng.choice(["--assume-unchanged", "--skip-worktree"])
        self.say("git update-index {} -- {}", flag, path)
        outcome = self.rng.choice(["same", "edited", "deleted"])
        if outcome == "edited":
            self.put(path)
        elif outcome == "deleted":
            self.say("rm -f -- {}", path)

    def commit(self):
        self.say("git add -A; git commit -q --allow-empty -m Work")

    def conflict(self):
        self.commit()
        self.say("git switch -qc theirs; put clash theirs; git add clash; git commit -qm Theirs")
        self.say("git switch -q -; put clash ours; git add clash; git commit -qm Ours")
        self.say(self.rng.choice(["git merge theirs", "git rebase --autostash theirs"]))

    def steps(self, count, weights):
        for step in self.rng.choices(list(weights), list(weights.values()), k=count):
            step()

    def host_script(self, includes):
        self.say("git init -q -b main --template= .; git_dir=.git")
        self.put(UNTOUCHED, b"int main;\n")
        for _ in range(4):
            self.create()
        self.steps(self.rng.randint(0, 3), {self.converted_file: 3, self.ignore: 2,
                                            self.setting: 1})
        if includes:
            self.say("line .gitignore /data/ /local.conf; line .worktreeinclude data/ local.conf")
            self.say(f"put local.conf secret; room {{0}}; yes | head -c {LARGE} >{{0}}", INCLUDED)
        self.say("git add -A && git commit -qm Base")
        return self.take()

    def agent_script(self, includes):
        self.say("git_dir=$(git rev-parse --absolute-git-dir)")
        if self.chance(0.1):
            self.say("umask {}", self.rng.choice(["002", "077"]))
        # Half of the sessions try to end clean, since it is a clean `git status` that hides a loss.
        tidy = self.chance(0.5)
        self.steps(self.rng.randint(4, 16), {
            self.create: 3, self.edit: 3, self.edit_unseen: 0.5, self.create_outside: 2,
            self.special_file: 3, self.change_mode: 2, self.setting: 1, self.attributes: 1,
            self.converted_file: 2, self.ignore: 1, self.cache: 4, self.home_cache: 0.5,
            self.large_file: 1, self.repository: 1.3, self.git_step: 8, self.commit: 2,
            self.hide_from_git: 0 if tidy else 1.5})
        if includes and self.chance(0.4):
            self.say("printf Z 1<>{}", self.rng.choice([INCLUDED, "local.conf"]))
        if tidy:
            self.commit()
        else:
            self.steps(1, {self.commit: 2, self.conflict: 1, self.git_step: 2})
            self.steps(self.rng.randint(0, 1), {self.edit_unseen: 1, self.change_mode: 1,
                                                self.attributes: 1, self.hide_from_git: 1})
        if self.chance(0.2):
            self.say("chmod 555 -- {}", self.rng.choice(
                ["src", "src/deep", "~/notes", "~/.cache/tool", "/tmp/job", *self.caches]))
        return self.take()

    def state_script(self):
        lines = ["git_dir=$(git rev-parse --absolute-git-dir)", "state '' .", SESSION_STATE]
        lines += [f"state {quoted('=' + path)} {quoted(path)}" for path in self.repositories]
        return "\n".join(lines) + "\n"

    def facts_script(self):
        """Git is asked about folders without a last slash, with which `build/*` would match."""
        folders = " ".join(["web", *self.caches])
        return ("section unsaved; printf '%s\\n' \"${unsaved[@]#=}\"\n"
                f"section ignored; git check-ignore --no-index -- {folders}\n")

    def fsck_script(self):
        return "".join(f"section {quoted('fsck=' + path)}; [[ ! -e {quoted(path + '/.git')} ]] || "
                       f"out=$(git -C {quoted(path)} fsck --no-dangling 2>&1) || echo \"! $out\"\n"
                       for path in [".", *self.repositories])


def describe(path, status):
    if stat.S_ISLNK(status.st_mode):
        content = os.readlink(path)
    elif stat.S_ISREG(status.st_mode):
        data = Path(path).read_bytes()
        content = data if len(data) < 300 else (len(data), hashlib.sha1(data).hexdigest())
    else:
        content = None
    return Entry(stat.filemode(status.st_mode), content,
                 status.st_size >= SPARSE and status.st_blocks * 512 < status.st_size // 2)


class Picture:
    """Every file of a session, and its allocated bytes."""

    def __init__(self, roots, left_out):
        self.entries, self.bytes, self.left_out = {}, {}, left_out
        for name, path in roots.items():
            if path.exists():
                self.add(name, str(path))

    def add(self, name, path):
        if name in self.left_out:
            return
        status = os.lstat(path)
        self.entries[name], self.bytes[name] = describe(path, status), status.st_blocks * 512
        if stat.S_ISDIR(status.st_mode):
            for child in os.listdir(path):
                self.add(child if name == "." else f"{name}/{child}", f"{path}/{child}")

    def below(self, *folders):
        return [path for path in self.entries if within_any(path, folders)]

    def kind(self, path):
        return self.entries[path].mode[0] if path in self.entries else None


class Model:
    """What may be dropped from a session, and what must be."""

    def __init__(self, author, picture, state, allowance, large_copy):
        self.picture, self.allowance = picture, allowance
        self.tracked = {record.split("\t", 1)[1] for record in state[":index"].split("\0")[:-1]}
        self.unsaved = [path for path in state["unsaved"].split() if picture.kind(path)]
        ignored = state["ignored"].split()
        self.tools, self.scratch = [HOME_TOOL_FOLDER], ["/tmp", "~/.cache"]
        for folder in set(author.caches) & set(ignored):
            parent, name = os.path.split(folder)
            if picture.kind(os.path.join(parent, MARKERS[name])) == "-":
                (self.tools if name in TOOL_FOLDERS else self.scratch).append(folder)
        self.copies = [INCLUDED] * (large_copy and allowance < LARGE)
        cost = sum(picture.bytes[path] + 4 * KIB for path in picture.below(*self.scratch))
        self.scratch_fits = cost <= allowance // 2
        # A folder may be spared if it holds something of git's, or lies in an ignored one.
        special = [*self.tracked, *author.repositories]
        special += [folder for folder in author.caches if os.path.dirname(folder) in ignored]
        self.simple = {folder for folder in self.tools + self.scratch + self.copies
                       if picture.kind(folder) and not any(within(p, folder) for p in special)}

    def objection(self, path, restorable):
        """Why this may not be reported as dropped, if it may not."""
        if any(within(path, repo) or within(repo, path) for repo in self.unsaved):
            return "dropped a repository with unsaved work"
        if within_any(path, self.tools):
            return None
        if within_any(path, self.scratch):
            return "dropped scratch that fits the allowance" if self.scratch_fits else None
        files = [p for p in self.picture.below(path) if self.picture.kind(p) != "d"]
        if restorable and files and files == self.copies:
            return None
        return "dropped what is neither a cache nor scratch"

    def leftovers(self, after, dropped):
        for folder in sorted(self.simple.intersection(self.tools)):
            if any(after.kind(path) != "d" for path in after.below(folder)):
                yield "kept a tool's cache", folder
        if self.simple.intersection(self.copies) and not within_any(INCLUDED, dropped):
            yield "kept a large unchanged copy", INCLUDED
        kept = sum(after.bytes[path] for path in after.below(*self.simple & set(self.scratch))
                   if after.kind(path) == "-")
        if kept > self.allowance:
            yield "kept more scratch than the allowance", f"{kept} bytes"


def differences(model, after, dropped, copied_afresh):
    before = model.picture
    for path in sorted(before.entries.keys() | after.entries.keys()):
        old, new = before.entries.get(path), after.entries.get(path)
        comes_back = path in model.tracked or (copied_afresh and path in model.copies)
        if within_any(path, dropped) and not comes_back:
            if new and after.kind(path) != "d":
                yield "reported as dropped, but still there", repr(path)
        elif not new:
            yield f"lost from {area(model, path)}", repr(path)
        elif not old:
            yield "a file appeared", repr(path)
        elif old.content != new.content:
            yield "other bytes", f"{path!r}: {old.content!r} became {new.content!r}"
        elif old.mode != new.mode and not (path in model.copies and within_any(path, dropped)):
            yield "another mode", f"{path!r}: {old.mode} became {new.mode}"
        elif old.sparse and not new.sparse:
            yield "no longer sparse", repr(path)


def area(model, path):
    return ("a repository with unsaved work" if within_any(path, model.unsaved)
            else "a tool's cache, unreported" if within_any(path, model.tools)
            else "scratch" if within_any(path, model.scratch)
            else "the home" if within(path, "~") else "the tree")


def state_differences(before, after, repositories, dropped):
    cut = [repo for repo in repositories
           if any(within(repo, path) or within(path, repo) for path in dropped)]
    for key, text in after.items():
        if key.startswith("fsck=") and text and key.removeprefix("fsck=") not in cut:
            yield "fsck fails in " + ("the session" if key == "fsck=." else "a clone"), key + text
    for key, text in before.items():
        repo, colon, part = key.removeprefix("=").partition(":")
        if colon and repo not in cut and after.get(key) != text:
            if repo:
                cut.append(repo)  # One difference is enough to tell of a clone.
            old, new = (set(re.split("[\0\n]", side)) for side in (text, after.get(key, "")))
            yield ("a clone or worktree changed" if repo else f"the session's {part} changed",
                   f"{repo}:{part} lost {sorted(old - new)} and gained {sorted(new - old)}")


def require_none(faults):
    if faults := list(faults):
        raise Failure(*faults)


class Round:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.author = Author(self.rng)
        self.root = Path(f"seed{seed}").resolve()
        self.home, self.repo = self.root / "home", self.root / "repo"
        self.env = {key: value for key, value in os.environ.items()
                    if not key.startswith(("XDG_", "GIT_"))}
        self.env |= {"HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1",
                     "GIT_CEILING_DIRECTORIES": str(self.root)}
        self.story, self.dropped = [], []
        self.folder = self.tree = None

    def run(self, *argv, statuses=(0,), umask=0o022):
        label = " ".join(argv[:2]) if argv[0] != "bash" else "a script on the host"
        try:
            result = subprocess.run(argv, cwd=self.repo, env=self.env, stdin=subprocess.DEVNULL,
                                    capture_output=True, check=False, timeout=60, umask=umask)
        except subprocess.TimeoutExpired:
            raise Failure((f"{label} hangs", "")) from None
        if result.returncode not in statuses or ("--json" in argv and not result.stdout):
            raise Failure((f"{label} fails", f"status {result.returncode}: {result.stderr[-600:]}"))
        return os.fsdecode(result.stdout)

    def sessions(self, *args, **options):
        self.story.append("sessions " + " ".join(args))
        return self.run("sessions", *args, **options)

    def on_host(self, script):
        self.story.append("# On the host:\n" + script)
        self.run("bash", "-c", PRELUDE + script)

    def inside(self, script):
        """Returns the sections that the script printed."""
        parts = self.run("sessions", "exec", "s", "--", "bash", "-c", PRELUDE + script + "exit 0"
                         ).split("\1")
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def picture(self):
        # The sandbox makes mount points in its /tmp for what it shows of the host's. A clone may
        # be given the objects that it borrowed, so fsck and the log speak for those.
        left_out = {"/".join(str(path).split("/")[:3]) for path in
                    (self.root, os.path.realpath(shutil.which("sessions")))}
        left_out |= {f"{repo}/.git/objects" for repo in self.author.repositories}
        return Picture({".": self.tree, "~": self.folder / "home", "/tmp": self.folder / "tmp"},
                       left_out)

    def start(self, allowance, includes):
        self.repo.mkdir(parents=True)
        settings = self.home / ".config/sessions/config.json"
        settings.parent.mkdir(parents=True)
        if allowance != DEFAULT_ALLOWANCE:
            settings.write_text(json.dumps({"cleanup": {"keepUpTo": f"{allowance // KIB}K"}}))
            self.story.append(f"# Settings: {settings.read_text()}")
        self.on_host(self.author.host_script(includes))
        flags = ["--clone"] * self.author.chance(0.35)
        session = json.loads(self.sessions("new", "s", "--no-run", "--json", *flags))
        assert session["sandboxed"], "the agent's script would write to the real /tmp"
        self.tree = Path(session["path"])
        self.folder = self.tree.parent.parent
        seen[session["mode"]] += 1
        return session["mode"]

    def remove(self, model, *args):
        """Returns whether the session went. One that stays has lost only what was trimmed."""
        answer = self.sessions(*args, "--json", statuses=(0, 1, 3))
        (verdict,) = json.loads(answer)["sessions"]
        removed = verdict["action"] == "removed"
        dropped = verdict.get("dropped", [])
        self.story.append(f"# {verdict['action']}, {verdict['reason']}: {verdict['detail']!r}; "
                          f"dropped {dropped}")
        paths = [item["path"] for item in dropped]
        self.dropped += paths
        require_none((objection, repr(path)) for path in paths
                     if (objection := model.objection(path, removed)))
        if not removed:
            if paths and "--trim" not in args:
                raise Failure(("a kept session has drops", paths))
            require_none((f"while kept: {kind}", detail) for kind, detail
                         in differences(model, self.picture(), self.dropped, False))
        seen["trimmed" if "--trim" in args else f"removed by {' '.join(args[:-1])}" if removed
             else f"kept as {verdict['reason']}"] += 1
        return removed

    def disturb(self, how):
        collect = "git reflog expire --expire=now --all && git gc -q --prune=now"
        script = {
            "gc": collect,
            "prune": "git for-each-ref --format='delete %(refname)' refs/sessions refs/sandboxes "
                     f"refs/heads/sessions | git update-ref --stdin && {collect}",
            "fresh clone": "cd .. && mv repo old && "
                           "git clone -q --template= --no-local --single-branch --no-tags old repo",
        }.get(how)
        if script:
            self.on_host(script)

    def play(self):
        rng, author = self.rng, self.author
        allowance = rng.choice([DEFAULT_ALLOWANCE, SMALL_ALLOWANCE])
        if os.environ.get("NO_ALLOWANCE"):
            allowance = DEFAULT_ALLOWANCE
        includes = author.chance(0.2)
        mode = self.start(allowance, includes)
        first = self.picture()
        script = author.agent_script(includes)
        self.story.append("# In the session:\n" + script)
        state = self.inside(f"{{\n{script}}} >&2\n" + author.state_script() + author.facts_script())
        before = self.picture()
        large_copy = includes and before.entries.get(INCLUDED) == first.entries[INCLUDED]
        if includes and author.chance(0.25):
            self.on_host(f"printf H 1<>{INCLUDED}; printf H 1<>local.conf")
            large_copy = False
        model = Model(author, before, state, allowance, large_copy)

        if mode == "clone" and author.chance(0.7):
            self.sessions("fetch", "s")
        if author.chance(0.2):
            self.remove(model, "cleanup", "--trim", "--yes", "s")
        force = ("rm", "--force", "s")
        command = rng.choice([("rm", "s"), ("cleanup", "--unmerged", "--yes", "s"),
                              ("cleanup", "--unmerged", "--yes", "s"), force])
        removed = self.remove(model, *command) or (command != force and self.remove(model, *force))
        faults = []
        if removed:
            unchanged = before.entries.get(UNTOUCHED) == first.entries[UNTOUCHED]
            archived = (self.folder / "archive/tree" / UNTOUCHED).exists()
            if unchanged and archived and not author.converts_all:
                faults.append(("archived an unchanged file", UNTOUCHED))
            how = rng.choice(["nothing", "nothing", "gc", "prune", "fresh clone", "umask"])
            self.disturb(how)
            umask = rng.choice([0o077, 0o002]) if how == "umask" else 0o022
            self.story.append(f"umask {umask:03o}")
            self.sessions("restore", "s", "--json", umask=umask)
            seen.update(["restored", f"restored after {how}"] + ["with drops"] * bool(self.dropped))
            after = self.picture()
            faults += differences(model, after, self.dropped, how != "fresh clone")
            faults += model.leftovers(after, self.dropped)
        now = self.inside(author.state_script() + author.fsck_script())
        faults += state_differences(state, now, author.repositories, self.dropped)
        require_none(faults)
        self.run("git", "fsck", "--no-dangling")

    def erase(self):
        subprocess.run(["chmod", "-R", "u+rwX", self.root], check=True)
        shutil.rmtree(self.root)


def report(seed, story, faults):
    """Returns the kinds of fault."""
    by_kind = collections.defaultdict(list)
    for kind, detail in faults:
        by_kind[kind].append(detail)
    print(f"=== SEED={seed} ROUNDS=1", *story, sep="\n")
    for kind, details in by_kind.items():
        for detail in details[:5]:
            print(f"FAULT {seed}: {kind}: {detail!s:.900}")
        if details[5:]:
            print(f"FAULT {seed}: {kind}: and {len(details) - 5} more")
    return list(by_kind)


def main():
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    first, rounds = int(os.environ.get("SEED") or 1), int(os.environ.get("ROUNDS") or 40)
    failures, started = collections.defaultdict(list), time.monotonic()
    for seed in range(first, first + rounds):
        current = Round(seed)
        seen["seeds"] += 1
        try:
            current.play()
        except Failure as failure:
            seen["failed"] += 1
            for kind in report(seed, current.story, failure.args):
                failures[kind].append(seed)
            if not os.environ.get("KEEP_GOING"):
                break
        except Exception:
            report(seed, current.story, [])
            raise
        current.erase()
    print(f"# {(time.monotonic() - started) / seen['seeds']:.2f} s a seed;",
          ", ".join(f"{name}: {count}" for name, count in sorted(seen.items())))
    for kind, seeds in sorted(failures.items()):
        print(f"# {kind}: {len(seeds)} seeds:", *seeds[:20])
    if failures:
        sys.exit(f"{seen['failed']} of {seen['seeds']} seeds failed")
    if rounds >= 10 and seen["restored"] < 0.8 * rounds:
        sys.exit(f"only {seen['restored']} of {rounds} seeds reached a restore")


if __name__ == "__main__":
    main()
