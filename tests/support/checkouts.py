"""Compares the trees that `sessions new` makes with git's own checkouts of random commits.

Usage: checkouts.py equal|changing|hostile ROUNDS, in an empty folder, with `sessions` on PATH.
CHECKOUT_ROUNDS replaces ROUNDS, and SEED picks other commits.
"""

import collections
import hashlib
import os
import random
import subprocess
import sys
import threading
import zlib
from pathlib import Path

SEED = int(os.environ.get("SEED") or 1)
FILE, PROGRAM, LINK, SUBMODULE, FOLDER = b"100644", b"100755", b"120000", b"160000", b"40000"
NAMES = [b"a", b"a.b", b"a-b", b"a0", b"A", b"b.txt", b"c.txt", b"run.bat", b"x.bin", b"with space",
         b"-dash", b"new\nline", b"tab\t", b'"quote', b"back\\slash", b"caf\xc3\xa9", b"\xff\xfe",
         b"*", b"...", b"dot.", b".github", b".gitkeep", b"git", b"n" * 255]
PATTERNS = [b"*", b"*.txt", b"*.bat", b"*.bin", b"a*", b"/a", b"a/**", b"**/A/*", b"[bc].*"]
PLAIN = [b"text", b"text eol=lf", b"text=auto", b"-text", b"binary", b"crlf", b"crlf=input",
         b"eol=lf", b"export-subst", b"-filter", b"-ident", b"!eol"]
CONVERTING = [b"eol=crlf", b"text=auto eol=crlf", b"ident", b"filter=upper", b"dos",
              b"working-tree-encoding=UTF-16LE"]
MACRO = b"[attr]dos text eol=crlf\n"
WHOLE_TREE_SETTINGS = [("core.autocrlf", "true"), ("core.eol", "crlf")]
# Without a sandbox, git in a session reads the user's own settings.
GLOBAL_SETTINGS = [("core.symlinks", "false"), ("core.ignoreStat", "true")]
seen = collections.Counter()


def attempt(*argv, **options):
    return subprocess.run(argv, capture_output=True, check=False, timeout=60, **options)


def run(*argv, **options):
    result = attempt(*argv, **options)
    assert result.returncode == 0, f"{argv}: {result.stderr}"
    return result.stdout


def records(output):
    return output.split(b"\0")[:-1]


class Repo:
    """A tree is a list of (mode, name, content), where a folder's content is another such list."""

    def __init__(self, name, algorithm="sha1"):
        self.path, self.algorithm = Path(name).resolve(), algorithm
        run("git", "init", "-q", "--template=", f"--object-format={algorithm}", self.path)
        self.git("config", "filter.upper.smudge", "tr a-z A-Z")
        self.git("config", "filter.upper.clean", "tr A-Z a-z")

    def git(self, *args, **options):
        return run("git", *args, cwd=self.path, **options)

    def store(self, kind, content):
        raw = b"%s %d\0%s" % (kind, len(content), content)
        name = hashlib.new(self.algorithm, raw).hexdigest()
        path = self.path / ".git/objects" / name[:2] / name[2:]
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(zlib.compress(raw, 1))
        return name

    def store_tree(self, tree, in_order):
        if in_order:
            tree = sorted(tree, key=lambda entry: entry[1] + b"/" * (entry[0] == FOLDER))
        lines = []
        for mode, name, content in tree:
            oid = (self.store_tree(content, in_order) if mode == FOLDER
                   else hashlib.new(self.algorithm, content).hexdigest() if mode == SUBMODULE
                   else self.store(b"blob", content))
            lines.append(b"%s %s\0%s" % (mode, name, bytes.fromhex(oid)))
        return self.store(b"tree", b"".join(lines))

    def commit(self, tree, in_order=True):
        who = "T <t@example.invalid> 1 +0000"
        text = f"tree {self.store_tree(tree, in_order)}\nauthor {who}\ncommitter {who}\n\nTest\n"
        return self.store(b"commit", text.encode())

    def new(self, name, commit, *flags):
        return attempt("sessions", "new", name, "--no-run", "--base", commit, *flags, cwd=self.path)

    def checkout_by_git(self, name, commit):
        path = self.path.with_name(f"{self.path.name}-{name}")
        result = attempt("git", "worktree", "add", "-q", "--detach", path, commit, cwd=self.path)
        return None if result.returncode else path


def random_content(rng):
    if rng.random() < 0.02:
        return rng.randbytes(64) * (4096 * rng.randint(1, 3)) + b"x" * rng.randint(0, 1)
    parts = [b"one\n", b"two\r\n", b"$Id$\n", b"no end", b"\r", b"\0", b"%d\n" % rng.randrange(999)]
    return b"".join(rng.choices(parts, [8, 2, 2, 1, 0.3, 0.3, 8], k=rng.randint(0, 6)))


def random_attributes(rng, rules):
    lines = [b"%s %s\n" % (rng.choice(PATTERNS), rng.choice(rules)) for _ in range(3)]
    return MACRO * (b"dos" in rules) + b"".join(lines)


def random_tree(rng, rules, depth=0):
    tree = []
    for name in rng.sample(NAMES, rng.randint(1, 14 - 3 * depth)):
        mode = rng.choices([FILE, PROGRAM, LINK, SUBMODULE, FOLDER], [9, 2, 2, 1, 5 * (depth < 3)])[0]
        tree.append((mode, name,
                     random_tree(rng, rules, depth + 1) if mode == FOLDER
                     else rng.choice([b"a", b"..", b"/nowhere", b"a/b.txt"]) if mode == LINK
                     else random_content(rng)))
    if rng.random() < (0.2 if depth else 0.8):
        # Git alone checks out a tree whose attribute files are themselves converted.
        spared = b".gitattributes !eol !ident !filter !working-tree-encoding\n"
        text = random_attributes(rng, rules) + spared * (b"dos" in rules and rng.random() < 0.9)
        tree.append((FILE, b".gitattributes", text))
    return tree


def varied(rng, tree, rules):
    """Much the same tree, as on another branch."""
    result = []
    for mode, name, content in tree:
        if name == b".gitattributes" and rng.random() < 0.7:
            content = random_attributes(rng, rules)
        elif mode == FOLDER:
            content = varied(rng, content, rules)
        elif mode in (FILE, PROGRAM) and rng.random() < 0.3:
            mode, content = rng.choice([(PROGRAM, content), (FILE, content.swapcase())])
        result.append((mode, name, content))
    return [entry for entry in result if rng.random() < 0.9] or result


def spoil(rng, repo, path):
    """Make one file of the main checkout differ, often in a way that git does not notice."""
    full = os.path.join(os.fsencode(repo.path), path)
    before = os.lstat(full)
    content = Path(os.fsdecode(full)).read_bytes()
    way = rng.choice(["swap", "crlf", "grow", "tail", "delete", "fifo", "folder", "link", "chmod"])
    if way == "fifo" and path.endswith(b".gitattributes"):
        return  # Git itself would wait on it for ever.
    written = {"swap": content.swapcase(), "crlf": content.replace(b"\n", b"\r\n"),
               "grow": content + b"more", "tail": content[:-1] + b"?"}
    if way in written:
        Path(os.fsdecode(full)).write_bytes(written[way])
        os.utime(full, ns=(before.st_atime_ns, before.st_mtime_ns))
        flag = rng.choice(["--assume-unchanged", "--skip-worktree", "--add", None])
        if flag:
            attempt("git", "update-index", flag, "--", path, cwd=repo.path)
    elif way == "chmod":
        os.chmod(full, rng.choice([0o000, 0o400, 0o4777]))
    else:
        os.unlink(full)
        {"delete": len, "fifo": os.mkfifo, "folder": os.mkdir,
         "link": lambda name: os.symlink("/dev/zero", name)}[way](full)


def walk(top, prefix=b""):
    for entry in os.scandir(os.path.join(os.fsencode(top), prefix)):
        path = prefix + entry.name
        if path != b".git":
            yield path, entry
            if entry.is_dir(follow_symlinks=False):
                yield from walk(top, path + b"/")


def picture(top):
    return {path: (oct(entry.stat(follow_symlinks=False).st_mode),
                   os.readlink(entry) if entry.is_symlink()
                   else entry.is_file() and Path(os.fsdecode(entry.path)).read_bytes())
            for path, entry in walk(top)}


def regular_files(top):
    return {path: entry.stat() for path, entry in walk(top) if entry.is_file(follow_symlinks=False)}


def backdated_files(tree):
    """Those that `sessions` wrote itself."""
    return {path for path, status in regular_files(tree).items()
            if status.st_ctime - status.st_mtime > 1.9}


def cache_tree(index, hash_bytes):
    """The folders that the index vouches for, whose order within a parent is free."""
    rest = index[index.rindex(b"TREE") + 8:]
    folders = {}

    def read(parent):
        nonlocal rest
        name, rest = rest.split(b"\0", 1)
        counts, rest = rest.split(b"\n", 1)
        folders[parent + name] = counts, rest[:hash_bytes]
        rest = rest[hash_bytes:]
        for _ in range(int(counts.split()[1])):
            read(parent + name + b"/")

    read(b"")
    return folders


def git_dir_of(tree):
    return Path((tree / ".git").read_text().removeprefix("gitdir: ").strip())


def assert_index(repo, git_dir, tree, expected, ours):
    git = ("git", f"--git-dir={git_dir}", f"--work-tree={tree}")
    listing = ("ls-files", "--stage", "-v", "-z")
    made, wanted = run(*git, *listing, cwd=tree), run("git", *listing, cwd=expected)
    assert made == wanted, f"the index has {made}, not {wanted}"
    index, digest = (git_dir / "index").read_bytes(), hashlib.new(repo.algorithm)
    digest.update(index[:-digest.digest_size])
    assert index.endswith(digest.digest()), "the checksum is wrong"
    if not ours:
        return
    assert (cache_tree(index, digest.digest_size)
            == cache_tree((git_dir_of(expected) / "index").read_bytes(), digest.digest_size))
    # Git passes every file that it reads through this filter.
    log, attributes = tree.parent / "rehashed", tree.parent / "attributes"
    log.write_text("")
    attributes.write_text("* filter=log\n")
    changed = run(*git, "--no-optional-locks", "-c", f"core.attributesFile={attributes}", "-c",
                  f"filter.log.clean=printf '%%s\\0' %f >>'{log}'; cat", "status", "-z", cwd=tree)
    by_git = regular_files(tree).keys() - ours
    assert set(records(log.read_bytes())) <= by_git, "the first status read files again"
    assert {line[3:] for line in records(changed)} <= by_git, changed


def assert_same(repo, result, expected, linked=True):
    """Returns the files that `sessions` wrote itself."""
    assert result.returncode == 0, result.stderr
    tree = Path(os.fsdecode(result.stdout.strip()))
    made, wanted = picture(tree), picture(expected)
    wrong = [path for path in made.keys() | wanted.keys() if made.get(path) != wanted.get(path)]
    assert not wrong, f"{wrong[0]}: {made.get(wrong[0])!r:.200}, not {wanted.get(wrong[0])!r:.200}"
    ours = backdated_files(tree)
    for git_dir in [tree.parent.parent / "git"] + ([git_dir_of(tree)] if linked else []):
        assert_index(repo, git_dir, tree, expected, ours)
    return ours


def unconverted_files(tree):
    """Those that need no git; none if an attribute file does."""
    files = set(regular_files(tree))
    answers = records(run("git", "check-attr", "--cached", "-z", "--stdin", "eol", "ident", "filter",
                          "working-tree-encoding", input=b"\0".join(files), cwd=tree))
    converted = {path for path, _, value in zip(*[iter(answers)] * 3)
                 if value not in (b"unspecified", b"unset", b"lf")}
    return set() if any(p.endswith(b".gitattributes") for p in converted) else files - converted


def prepare_main_checkout(rng, repo, commit):
    repo.git("-c", f"core.autocrlf={rng.random() < 0.2}", "reset", "-q", "--hard", commit)
    files = sorted(regular_files(repo.path))
    for path in rng.sample(files, min(len(files), rng.choice([0, 3, 9]))):
        spoil(rng, repo, path)
    form = rng.choice([None, None, "--index-version=4", "--split-index"])
    if form:
        repo.git("update-index", form)
    if rng.random() < 0.3:
        repo.git("repack", "-adq")


def equal_round(rng, number):
    repo = Repo(f"equal{number}", rng.choice(["sha1", "sha1", "sha256"]))
    rules = PLAIN + CONVERTING * (rng.random() < 0.5)
    tree = random_tree(rng, rules)
    commit = repo.commit(tree)
    other = varied(rng, tree, PLAIN + CONVERTING) if rng.random() < 0.5 else tree
    prepare_main_checkout(rng, repo, repo.commit(other))
    flags = ["--clone"] * (rng.random() < 0.3) + ["--no-sandbox"] * (rng.random() < 0.2)
    unusual = rng.random() < 0.15
    user_settings = repo.path / ".git/user-settings"
    user_settings.write_text(Path("~/.gitconfig").expanduser().read_text())
    os.environ["GIT_CONFIG_GLOBAL"] = str(user_settings)
    if unusual and "--no-sandbox" in flags:
        repo.git("config", "--global", *rng.choice(GLOBAL_SETTINGS + WHOLE_TREE_SETTINGS))
    elif unusual:
        repo.git("config", *rng.choice(WHOLE_TREE_SETTINGS))
    elif rng.random() < 0.3:
        repo.git("config", *rng.choice([("core.autocrlf", "input"), ("core.fileMode", "false")]))
    if rng.random() < 0.2:
        outside = repo.path / ".git/info/attributes"
        if "--no-sandbox" in flags:
            outside = outside.with_name("global")
            repo.git("config", "--global", "core.attributesFile", outside)
        outside.parent.mkdir(exist_ok=True)
        outside.write_bytes(b"*.txt %s\n" % rng.choice([b"eol=crlf", b"ident", b"filter=upper"]))
    os.umask(rng.choice([0o022, 0o002, 0o077]))
    expected = repo.checkout_by_git("git", commit)
    ours = assert_same(repo, repo.new(f"s{number}", commit, *flags), expected, "--clone" not in flags)
    plain = set() if unusual else unconverted_files(expected)
    assert ours == plain, f"the wrong hand wrote {ours ^ plain}"
    seen["by git" if not ours else "ours" if ours == set(regular_files(expected)) else "mixed"] += 1


def keep_changing(files, stop):
    """Each file goes back and forth between its blob and other bytes, with its old date."""
    while not stop.is_set():
        for path, content in files.items():
            before = path.stat()
            with path.open("r+b", buffering=0) as file:
                for version in content.swapcase(), content[:len(content) // 2], content:
                    file.seek(0)
                    file.write(version)
                    file.truncate()
                    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            seen["changes"] += 1


def changing_round(rng, number):
    repo = Repo(f"changing{number}")
    tree = [(FILE, b"f%d" % i, b"line %d\n" % i * rng.choice([1, 500, 90000])) for i in range(8)]
    commit = repo.commit(tree)
    repo.git("reset", "-q", "--hard", commit)
    expected, stop = repo.checkout_by_git("git", commit), threading.Event()
    writers = [threading.Thread(target=keep_changing, args=({repo.path / name.decode(): content}, stop))
               for _, name, content in tree]
    for writer in writers:
        writer.start()
    try:
        result = repo.new(f"s{number}", commit)
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert len(assert_same(repo, result, expected)) == len(tree)


def hostile_entries(outside):
    payload = [(PROGRAM, b"planted", b"planted\n")]
    for name in (b".git", b".GiT", b"git~1", b".git. .", b".git::$INDEX_ALLOCATION", b"a\\.git",
                 b".g\xe2\x80\x8cit", b"..", b".", b"", b"../..", b"a//b", b"a/.git", b"a/b", outside):
        yield [(FOLDER, name, payload)]
    for name in b".git", b"..", b"trailing/", b"n" * 256:
        yield [(FILE, name, b"gitdir: /\n")]
    for name in b".gitmodules", b".GITMODULES .", b"gitmod~1", b"gi7eba~9", b".gitattributes":
        yield [(LINK, name, b"a")]
    yield [(SUBMODULE, b".git", b"")]
    yield [(LINK, b"twice", outside), (FOLDER, b"twice", payload)]
    yield [(FOLDER, b"twice", payload), (LINK, b"twice", outside)]
    yield [(LINK, b"twice", outside + b"/planted"), (FILE, b"twice", b"planted\n")]
    yield [(FOLDER, b"twice", payload), (FOLDER, b"twice", [(FILE, b"second", b"")])]
    yield [(SUBMODULE, b"twice", b""), (FOLDER, b"twice", payload)]
    yield [(FILE, b"twice", b""), (FILE, b"twice.c", b""), (FOLDER, b"twice", payload)]
    yield [(LINK, b"link", outside), (FILE, b"link/planted", b"planted\n")]
    yield [(FILE, b"z", b"z"), (FILE, b"y", b"y")]
    yield [(b"100664", b"old", b"mode"), (FOLDER, b"void", [])]
    for target in b"", b"a\0b", b"n" * 5000:
        yield [(LINK, b"link", target)]


def hostile_round(rng, number):
    outside = Path("outside").resolve()
    outside.mkdir(exist_ok=True)
    cases = list(hostile_entries(os.fsencode(outside)))
    tree = cases[number % len(cases)]
    for _ in range(rng.randint(0, 2)):
        tree = [(FOLDER, b"sub", tree)]
    repo = Repo(f"hostile{number}")
    repo.git("reset", "-q", "--hard", repo.commit([(FILE, b"+first", b"harmless\n")]))
    commit = repo.commit([(FILE, b"+first", b"harmless\n")] + tree, in_order=False)
    store = Path(os.environ["STORE"])
    before = set(store.rglob("planted"))
    expected, result = repo.checkout_by_git("git", commit), repo.new(f"s{number}", commit)
    assert not os.listdir(outside), f"{tree} wrote outside its tree"
    if expected:
        assert_same(repo, result, expected)
    else:
        assert result.returncode == 125, f"{tree} was not refused: {result.stderr}"
        assert set(store.rglob("planted")) == before, f"{tree} left debris"
    seen["accepted" if expected else "refused"] += 1


def main(kind, rounds):
    play, outcomes = {"equal": (equal_round, ["ours", "mixed", "by git"]),
                      "changing": (changing_round, ["changes"]),
                      "hostile": (hostile_round, ["accepted", "refused"])}[kind]
    for number in range(int(os.environ.get("CHECKOUT_ROUNDS") or rounds)):
        try:
            play(random.Random(f"{SEED} {number}"), number)
        except AssertionError:
            print(f"SEED={SEED}, round {number}", file=sys.stderr)
            raise
    print(dict(seen))
    assert all(seen[outcome] for outcome in outcomes), "the rounds missed an outcome"


if __name__ == "__main__":
    main(*sys.argv[1:])
