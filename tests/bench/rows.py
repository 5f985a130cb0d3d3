"""The comparisons. Each takes a fresh bed, and checks that every sample did its work."""

import contextlib
import json
import os
import select
import subprocess
import time
from pathlib import Path

import servers
from bed import COMMIT, SMALL_FILES, Bed, check_cleanup, generated
from lab import Failure, check, flush, progress, wait_until
from report import at_most, failed, faster, not_measured

# Commands that take milliseconds get this many times the samples.
BRIEF = 10
IDLE_LIMIT_BYTES = 10_000_000


def source(lab):
    return lab.site.root / "source.git" if lab.options.repository else generated(lab, lab.options.files)


def large_bed(lab, name, parent=None):
    bed = Bed(lab, (parent or lab.site.root) / name, source(lab))
    given = lab.options.repository
    commit = bed.git("rev-parse", "--short", "HEAD").output.strip()
    lab.subject = f"{Path(given).name if given else 'generated'} at {commit}, {len(bed.paths):,} files"
    return bed


def small_bed(lab, name):
    return Bed(lab, lab.site.root / name, generated(lab, SMALL_FILES))


def compare_trees(bed, ours, peer):
    """Each side makes a tree of the name that it is given. The store has been used once before."""
    def sampler(make, prefix):
        def sample(number):
            seconds, tree = make(f"{prefix}{number}")
            bed.check_complete(tree)
            return seconds
        return sample

    bed.new("first")
    return bed.lab.in_turn(sampler(ours, "ours"), sampler(peer, "peer"), bed.lab.options.runs)


def new_worktree(lab):
    bed = large_bed(lab, "new")
    return faster("`new --no-run`", "`git worktree add`", 3,
                  *compare_trees(bed, bed.new, bed.add_worktree))


def new_clone(lab):
    bed = large_bed(lab, "clone")

    def clone(name):
        tree = bed.folder / name
        return bed.run("git", "clone", "-q", bed.repo, tree).seconds, tree

    return faster("`new --no-run --clone`", "`git clone`", 2.5,
                  *compare_trees(bed, lambda name: bed.new(name, "--clone"), clone))


def first_status(lab):
    bed = large_bed(lab, "status")
    workers = f"checkout.workers={len(os.sched_getaffinity(0))}"
    usual = bed.git("status", "--porcelain").output

    def with_status(seconds, tree):
        status = bed.git("status", "--porcelain", tree=tree)
        check(status.output == usual, f"{tree} is not clean")
        return seconds + status.seconds, tree

    return faster("`new` and the first `git status`", f"the same with `{workers}`", 2, *compare_trees(
        bed, lambda name: with_status(*bed.new(name)),
        lambda name: with_status(*bed.add_worktree(name, "-c", workers))))


def new_from_spare(lab):
    bed = large_bed(lab, "spare")
    bed.configure({"spare": True})

    def from_spare(name):
        check(any(bed.store.glob("spares/*/ready")), "no spare tree was made")
        return bed.new(name)

    return faster("`new` with `spare` on", "`git worktree add`", 30,
                  *compare_trees(bed, from_spare, bed.add_worktree))


def restore(lab):
    bed = large_bed(lab, "restore")
    names = [f"s{number}" for number in range(lab.options.runs)]
    bed.new_with_commits(names)
    trees = bed.trees()
    bed.sessions("rm", *names)

    def ours(number):
        seconds = bed.sessions("restore", names[number]).seconds
        bed.check_complete(trees[names[number]])
        check(Path(trees[names[number]], f"bench-{names[number]}.txt").exists(), "a commit was not restored")
        return seconds

    def peer(number):
        seconds, tree = bed.add_worktree(f"peer{number}")
        bed.check_complete(tree)
        return seconds

    return faster("`restore`", "`git worktree add`", 1.5, *lab.in_turn(ours, peer, len(names)))


def first_test(lab, spare):
    options = lab.options
    work = "The first test in a warm start" + (" with `spare` on" if spare else "")
    if not (options.repository and options.prepare and options.test):
        return not_measured(work, "it needs a repository, --prepare and --test")
    bed = large_bed(lab, f"warm-{spare}")
    bed.configure({"spare": spare, "warm": "all" if options.output else "dependencies"})
    test = f"{options.test} && echo && date +%s.%N"
    both = f'cd "$1" && {options.prepare} && {test}'
    bed.run("sh", "-c", both, "sh", bed.repo)
    bed.new("first")

    def until_passed(start, outcome):
        return float(outcome.output.split()[-1]) - start

    def ours(number):
        return until_passed(time.time(), bed.sessions("new", f"ours{number}", "--", "sh", "-c", test))

    def peer(number):
        return until_passed(time.time(), bed.run("sh", "-c", both, "sh", bed.add_worktree(f"peer{number}")[1]))

    target = 10 if options.output else (20 if spare else 4)
    return faster(work, f"`git worktree add` and `{options.prepare}`", target,
                  *lab.in_turn(ours, peer, options.runs))


def disk(lab):
    work = "Disk for one more tree on XFS"
    if not lab.site.xfs:
        return not_measured(work, lab.site.why_no_xfs)
    bed = large_bed(lab, "disk", lab.site.xfs)

    def used():
        lab.reap()
        flush(bed.folder)
        space = os.statvfs(bed.folder)
        return (space.f_blocks - space.f_bfree) * space.f_frsize

    def growth(make, name):
        before = used()
        bed.check_complete(make(name)[1])
        return used() - before

    bed.new("first")
    return at_most(work, "`git worktree add`", 0.2, *lab.in_turn(
        lambda n: growth(bed.new, f"ours{n}"), lambda n: growth(bed.add_worktree, f"peer{n}"),
        min(lab.options.runs, 3)), unit="bytes")


def disk_usage(lab, with_commits, merged=False):
    bed = large_bed(lab, f"du-{with_commits}-{merged}")
    names = [f"s{number}" for number in range(lab.options.trees)]
    if merged:
        servers.start_forge(bed)
    if with_commits:
        bed.new_with_commits(names)
    else:
        bed.on_all_cores(bed.new, names)
    if merged:
        servers.merge_all(bed)
    trees = list(bed.trees().values())
    totals = set()

    def ours(_):
        done = bed.sessions("du", "--json")
        rows = json.loads(done.output)["sessions"]
        totals.add(sum(row["tree_bytes"] + row["cache_bytes"] for row in rows))
        check(all(bool(row["reclaimable_bytes"]) == merged for row in rows), "du is wrong about what cleanup would free")
        return done.seconds

    def peer(_):
        done = bed.run("du", "-scB1", *trees)
        totals.add(int(done.output.splitlines()[-1].split()[0]))
        return done.seconds

    samples = lab.in_turn(ours, peer, lab.options.runs)
    check(len(totals) == 1, f"the totals differ from those of du -s: {sorted(totals)}")
    kind = "with merged commits" if merged else "with commits and no remote" if with_commits else "without commits"
    return faster(f"`du` over {len(trees)} trees {kind}", "`du -s`", 1.8, *samples)


def beside_bwrap(bed, work, target, name_of, runs):
    def ours(number):
        done = bed.sessions("exec", name_of(number), "--", "echo", "ran")
        check(done.output == "ran\n", "the command did not run")
        return done.seconds

    return at_most(work, "`bwrap --unshare-all`", target, *bed.lab.in_turn(
        ours, lambda _: bed.run("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev",
                                "--proc", "/proc", "echo", "ran").seconds, runs))


def exec_again(bed, size, target):
    bed.new("task")
    bed.sessions("exec", "task", "--", "true")
    return beside_bwrap(bed, f"`exec`, {size} repository", target, lambda _: "task", bed.lab.options.runs * BRIEF)


def first_exec(lab):
    bed = large_bed(lab, "first-exec")
    for number in range(lab.options.runs):
        bed.new(f"s{number}")
    return beside_bwrap(bed, "The first `exec`, large repository", 3, "s{}".format, lab.options.runs)


def commit(lab):
    bed = large_bed(lab, "commit")
    bed.new("task")
    tree = bed.add_worktree("peer")[1]
    bed.age([tree])
    bed.sessions("exec", "task", "--", "git", "status", "--porcelain")

    def ours(number):
        seconds = bed.sessions("exec", "task", "--", "sh", "-c", COMMIT, "sh", number).seconds
        bed.git("cat-file", "-e", f"sessions/task:bench-{number}.txt")
        return seconds

    return at_most("A one-file commit through `exec`, published", "`git add` and `git commit`", 2, *lab.in_turn(
        ours, lambda number: bed.commit_in(tree, number), lab.options.runs * 3))


def list_sessions(lab):
    bed = small_bed(lab, "list")
    count = lab.options.sessions
    for number in range(count):
        bed.new(f"s{number}")

    def listed(done):
        check(len(done.output.splitlines()) == count + 1, f"a list lacks some of the {count} sessions")
        return done.seconds

    return faster(f"`list` of {count} sessions", "`git worktree list`", 2, *lab.in_turn(
        lambda _: listed(bed.sessions("list")), lambda _: listed(bed.git("worktree", "list")),
        lab.options.runs * BRIEF))


def batch(lab):
    count, jobs = lab.options.sessions, len(os.sched_getaffinity(0))
    names = [f"t{number}" for number in range(count)]

    def sampler(side, run_all):
        def sample(number):
            bed = small_bed(lab, f"batch-{side}{number}")
            seconds = run_all(bed).seconds
            published = bed.git("branch", "--no-merged", "main").output.split("\n")[:-1]
            check(len(published) == count, f"only {len(published)} tasks made their commit")
            return seconds
        return sample

    def ours(bed):
        lines = "".join(json.dumps({"name": name, "command": ["sh", "-c", COMMIT, "sh", name]}) + "\n" for name in names)
        return bed.run("sessions", "-C", bed.repo, "batch", "run", "-", "--jobs", jobs, stdin=lines.encode())

    def peer(bed):
        return bed.run("xargs", "-P", jobs, "-I", "{}", "sessions", "-C", bed.repo, "new", "{}", "--headless",
                       "--", "sh", "-c", COMMIT, "sh", "{}", stdin="\n".join(names).encode())

    return at_most(f"`batch run` of {count} one-file commits", "`xargs -P` over `sessions new`", 1.1, *lab.in_turn(
        sampler("ours", ours), sampler("peer", peer), min(lab.options.runs, 3)))


def cpu_seconds(pid):
    """Its own, and that of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def open_board(bed):
    """Gives its process, and a function that reads until it has shown a text."""
    ours, theirs = os.openpty()
    board = subprocess.Popen(["sessions", "-C", bed.repo, "board"], stdin=theirs, stdout=theirs,
                             env={**bed.env, "TERM": "xterm-256color"})
    os.close(theirs)

    def read_until(text, seconds):
        seen, deadline = b"", time.monotonic() + seconds
        while text not in seen and select.select([ours], [], [], max(0, deadline - time.monotonic()))[0]:
            seen += os.read(ours, 65536)
        return text in seen

    try:
        yield board, read_until
    finally:
        board.terminate()
        board.wait()
        os.close(ours)


def board(lab):
    bed = small_bed(lab, "board")
    count = lab.options.sessions
    bed.on_all_cores(lambda number: bed.new(f"s{number}"), range(count))
    lab.reap()

    def first_frame(_):
        start = time.perf_counter()
        with open_board(bed) as (_, read_until):
            check(read_until(f"{count} sessions".encode(), 30), "the board did not show its sessions")
            return time.perf_counter() - start

    result = at_most(f"The board's first frame, {count} sessions", "`list`", 5, *lab.in_turn(
        first_frame, lambda _: bed.sessions("list").seconds, lab.options.runs * 2))
    with open_board(bed) as (process, read_until):
        check(read_until(b"would free", 300), "the board did not say what cleanup would free")
        before, seconds = cpu_seconds(process.pid), lab.options.idle_ms * 4 / 1000
        read_until(b"never shown", seconds)
        share = (cpu_seconds(process.pid) - before) / seconds
    return {**result, "note": f"idle, it used {share:.2%} of a core in {seconds:g} s", "met": result["met"] and share < 0.01}


def checkpoint(lab):
    bed = large_bed(lab, "checkpoint")
    tree, peer_tree = bed.new("task")[1], bed.add_worktree("peer")[1]
    bed.age([peer_tree])
    bed.sessions("checkpoints", "task", "--save")

    def edit(where, number):
        for path in (bed.paths[number % len(bed.paths)], f"new-{number}"):
            (where / path).write_text(f"turn {number}\n")

    def ours(number):
        edit(tree, number)
        done = bed.sessions("checkpoints", "task", "--save", "--json")
        check(json.loads(done.output)["files_changed"] == 2, "a checkpoint lacks the two edits")
        return done.seconds

    def peer(number):
        edit(peer_tree, number)
        return bed.git("status", "--porcelain", tree=peer_tree).seconds

    return at_most("A checkpoint of two edits", "`git status`", 3, *lab.in_turn(ours, peer, lab.options.runs))


def refresh(lab):
    bed = large_bed(lab, "refresh")
    names = [f"s{number}" for number in range(2 * lab.options.trees)]
    bed.new_with_commits(names)
    trees = bed.trees()
    for name in names[:2]:
        Path(trees[name], bed.paths[0]).write_text(name)
    bed.age(trees.values())

    def ours(_):
        done = bed.sessions("list", "--refresh", "--json")
        check(sum(bool(row["conflicts_with"]) for row in json.loads(done.output)) == 2, "the one conflict was not found")
        return done.seconds

    return at_most(f"`list --refresh` of {len(names)} sessions", "`git status` in each", 3, *lab.in_turn(
        ours, lambda _: sum(bed.git("status", "--porcelain", tree=tree).seconds for tree in trees.values()),
        lab.options.runs))


def proxy(lab):
    bed = small_bed(lab, "proxy")
    bed.configure({"sandbox.network.allowLocalNetwork": True})
    megabytes = lab.options.megabytes

    def transfer_time(done):
        size, tunnel, seconds = done.output.split()
        check(int(size) == megabytes * servers.CHUNK, f"the download ended after {size} bytes")
        return int(tunnel), float(seconds)

    def ours(_):
        tunnel, seconds = transfer_time(
            bed.sessions("exec", "task", "--", *curl, "--noproxy", "", "--proxytunnel"))
        check(tunnel == 200, "the download did not go through the proxy")
        return seconds

    with servers.download(megabytes) as port:
        curl = ["curl", "-fsS", "-o", "/dev/null", f"http://127.0.0.1:{port}/",
                "-w", "%{size_download} %{http_connect} %{time_total}"]
        bed.new("task", "--allow-domain", f"127.0.0.1:{port}")
        return at_most(f"A {megabytes:,} MB download through the proxy", "direct, on loopback", 2,
                       *lab.in_turn(ours, lambda _: transfer_time(bed.run(*curl))[1], lab.options.runs))


def status_field(path, *names):
    fields = dict(line.partition(":")[::2] for line in Path(path).read_text().splitlines())
    return sum(int(fields.get(name, "0").split()[0]) for name in names)


def context_switches(pids):
    return sum(status_field(thread / "status", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
               for pid in pids for thread in Path(f"/proc/{pid}/task").iterdir())


def idle(lab):
    bed = small_bed(lab, "idle")
    seconds = lab.options.idle_ms / 1000
    bed.sessions("new", "task", "--detach", "--", "sleep", "infinity")

    def sleepers():
        return {pid for pid in lab.background() if Path(f"/proc/{pid}/comm").read_text() == "sleep\n"}

    wait_until(sleepers, "the command to start")
    # Past ACTIVITY_START_MS, when the supervisor wakes once to begin delivering messages.
    time.sleep(seconds * 3 / 5)
    helpers = set(lab.background()) - sleepers()
    before = context_switches(helpers)
    time.sleep(seconds)
    switches = context_switches(helpers) - before
    resident = [status_field(f"/proc/{pid}/status", "VmRSS") * 1024 for pid in helpers]
    resident = [size for size in resident if size]
    bed.sessions("stop", "task")
    return {"work": "An idle supervisor", "unit": "bytes", "ours": max(resident),
            "processes": resident, "context_switches": switches,
            "note": f"resident in the largest of {len(resident)} processes, "
                    f"{sum(resident) / 1e6:.1f} MB in all; {switches} context switches in {seconds:g} s",
            "target": "under 10 MB, no polling",
            "met": max(resident) < IDLE_LIMIT_BYTES and switches == 0}


def merged_batches(bed, count):
    """Batches of merged sessions' names, and as many of git's own worktrees, each with a commit."""
    def peer_with_commit(name):
        tree = bed.add_worktree(f"peer-{name}")[1]
        bed.commit_in(tree, name)
        return tree

    servers.start_forge(bed)
    names = [[f"s{batch}-{number}" for number in range(bed.lab.options.trees)] for batch in range(count)]
    peers = []
    for batch in names:
        bed.new_with_commits(batch)
        peers.append(bed.on_all_cores(peer_with_commit, batch))
    check(servers.merge_all(bed) == count * len(names[0]), "a commit was not published")
    bed.age(sum(peers, []))
    return names, peers


def cleanup_dry_run(lab):
    bed = large_bed(lab, "dry-run")
    (names,), (peers,) = merged_batches(bed, 1)

    def ours(_):
        done = bed.sessions("cleanup", "--dry-run", "--json")
        check_cleanup(done.output, "would_remove", len(names))
        return done.seconds

    def peer(_):
        return sum(bed.git("status", "--porcelain", tree=tree).seconds for tree in peers)

    return faster(f"`cleanup --dry-run` over {len(names)} merged trees", "`git status` in each", 1.5,
                  *lab.in_turn(ours, peer, lab.options.runs))


def cleanup(lab):
    bed = large_bed(lab, "cleanup")
    names, peers = merged_batches(bed, min(lab.options.runs, 3))
    trees = bed.trees()

    def ours(number):
        done = bed.sessions("cleanup", "--json", *names[number])
        check_cleanup(done.output, "removed", len(names[number]))
        check_freed(bed, [trees[name] for name in names[number]])
        return done.seconds

    def peer(number):
        seconds = sum(bed.git("worktree", "remove", tree).seconds for tree in peers[number])
        check(not any(map(os.path.lexists, peers[number])), "git left a worktree")
        return seconds

    return faster(f"`cleanup` of {len(names[0])} merged trees", "`git worktree remove` on each", 1.1,
                  *lab.in_turn(ours, peer, len(names)))


def check_freed(bed, trees):
    """Gone, and not merely moved aside within the session's folder."""
    for tree in map(Path, trees):
        left = {name for _, _, names in os.walk(tree.parents[1]) for name in names}
        check(not tree.exists() and f"bench-{tree.name}.txt" not in left, f"{tree} was not freed")


# Only the last two delete: on some filesystems, creating files soon after that is slower.
ROWS = {"new": new_worktree, "clone": new_clone, "status": first_status, "spare": new_from_spare,
        "warm": lambda lab: first_test(lab, False), "warm-spare": lambda lab: first_test(lab, True),
        "disk": disk, "du": lambda lab: disk_usage(lab, False), "du-commits": lambda lab: disk_usage(lab, True),
        "du-merged": lambda lab: disk_usage(lab, True, merged=True),
        "exec": lambda lab: exec_again(small_bed(lab, "exec"), "small", 2),
        "exec-large": lambda lab: exec_again(large_bed(lab, "exec-large"), "large", 3),
        "first-exec": first_exec, "commit": commit, "list": list_sessions, "proxy": proxy,
        "batch": batch, "board": board, "checkpoint": checkpoint, "refresh": refresh,
        "idle": idle, "dry-run": cleanup_dry_run, "restore": restore, "cleanup": cleanup}


def measure(lab, names):
    results = []
    for name in names:
        progress(f"Measuring {name}")
        try:
            results.append({"row": name, **ROWS[name](lab)})
        except Failure as error:
            lab.end_background()
            results.append({"row": name, **failed(name, error)})
    return results
