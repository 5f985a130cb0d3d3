"""Growth: the life of a session at one size and at ten times that, along each of three axes."""

import json
import os
from statistics import median

import servers
from bed import COMMIT, SMALL_FILES, Bed, check_cleanup, generated
from lab import Failure, check, progress
from report import failed

AXES = ("files", "sessions", "refs")
FACTOR = 10
MERGED_ONE_IN = 10
PACK_EVERY = 100
# Where less than FACTOR is allowed: for a step along an axis, and for its memory.
GROWTH_LIMITS = {("first_exec", "files"): 4, ("exec", "files"): 4, ("exec", "refs"): 2, ("commit", "refs"): 2}
MEMORY_LIMITS = {"new": 200_000_000, "commit": 60_000_000, "fetch": 60_000_000}


class Trial:
    """A bed of one size. Each step measures one command, and checks that it did its work."""

    def __init__(self, lab, axis, size):
        sizes = {"files": SMALL_FILES, "sessions": 0, "refs": 0, axis: size}
        self.bed = Bed(lab, lab.site.root / f"{axis}-{size}",
                       generated(lab, sizes["files"], sizes["refs"]))
        self.count = sizes["sessions"]
        self.unused = self.count - self.count // MERGED_ONE_IN
        self.sample = None
        servers.start_forge(self.bed)
        self.bed.new_with_commits([f"s{number}" for number in range(self.unused, self.count)])
        self.bed.on_all_cores(self.add_unused, range(self.unused))

    def add_unused(self, number):
        self.bed.new(f"s{number}")
        if number % PACK_EVERY == PACK_EVERY - 1:
            self.bed.git("pack-refs", "--all")

    def measured(self, *argv):
        """A child of Python would start out with Python's peak, so `time` stands in between."""
        bed, note = self.bed, self.bed.folder / "peak"
        done = bed.run("time", "-f", "%M", "-o", note, "sessions", "-C", bed.repo, *argv)
        self.sample = (done.seconds, max(int(note.read_text()) * 1024, bed.lab.reap()))
        return done.output

    def new(self, number):
        self.bed.check_complete(self.measured("new", f"task{number}", "--no-run").strip())
        self.count += 1

    def list(self, _):
        check(self.measured("list").count(" sessions/") == self.count, "list lacks a session")

    def du(self, _):
        check(len(json.loads(self.measured("du", "--json"))["sessions"]) == self.count,
              "du lacks a session")

    def exec(self, number):
        self.measured("exec", f"task{number}", "--", "true")

    def first_exec(self, number):
        self.exec(number)

    def commit(self, number):
        """With no ref of the host's changed since the session's last start."""
        name = f"task{number}"
        self.bed.sessions("exec", name, "--", "true")
        self.bed.lab.settle()
        self.measured("exec", name, "--", "sh", "-c", COMMIT, "sh", name)
        self.bed.git("cat-file", "-e", f"sessions/{name}:bench-{name}.txt")

    def git_commit(self, number):
        if number == 0:
            self.bed.age([self.bed.add_worktree("peer")[1]])
        self.sample = (self.bed.commit_in(self.bed.folder / "peers/peer", number), None)

    def fetch(self, number):
        name = f"fetched{number}"
        if number == 0:
            self.bed.new("clone", "--clone")
        self.bed.sessions("exec", "clone", "--", "sh", "-c", COMMIT, "sh", name)
        self.bed.lab.settle()
        self.measured("fetch", "clone")
        self.bed.git("cat-file", "-e", f"refs/sandboxes/clone/sessions/clone:bench-{name}.txt")

    def merge(self):
        self.bed.git("branch", "-f", "sessions/clone", "refs/sandboxes/clone/sessions/clone")
        self.count += 1
        check(servers.merge_all(self.bed) == self.count - self.unused, "a commit was not published")

    def dry_run(self, _):
        self.merge()
        check_cleanup(self.measured("cleanup", "--dry-run", "--json"), "would_remove",
                      self.count - self.unused)

    def cleanup(self, _):
        trees = self.bed.trees()
        removed = check_cleanup(self.measured("cleanup", "--json"), "removed", self.count - self.unused)
        check(not any(os.path.lexists(trees[name]) for name in removed), "cleanup left a tree")

    def take(self, step, number):
        step(self, number)
        return self.sample


# The title, the step, and the most samples that it gets.
STEPS = (("`new`", Trial.new, 3), ("`list`", Trial.list, 5), ("`du`", Trial.du, 1),
         ("The first `exec`", Trial.first_exec, 3), ("`exec` again", Trial.exec, 3),
         ("Git's own commit", Trial.git_commit, 3), ("A commit, published", Trial.commit, 3),
         ("`fetch`", Trial.fetch, 3), ("`cleanup --dry-run`", Trial.dry_run, 1),
         ("`cleanup`", Trial.cleanup, 1))


def measure_step(lab, small, large, step, runs, growth_limit):
    samples = lab.in_turn(lambda n: small.take(step, n), lambda n: large.take(step, n), runs)
    seconds = [median(seconds for seconds, _ in side) for side in samples]
    if step is Trial.git_commit:
        return {"seconds": seconds, "note": "", "met": None}
    peaks = [max(peak for _, peak in side) for side in samples]
    return {"seconds": seconds, "bytes": peaks,
            "met": seconds[1] <= growth_limit * seconds[0]
            and peaks[1] <= MEMORY_LIMITS.get(step.__name__, FACTOR * peaks[0])}


def measure_axis(lab, axis):
    size = getattr(lab.options, axis)
    growth = f"{size:,} to {size * FACTOR:,} {axis}"
    limits = dict(GROWTH_LIMITS)
    progress(f"Setting up {growth}")
    small, large = Trial(lab, axis, size), Trial(lab, axis, size * FACTOR)
    for work, step, most in STEPS:
        progress(f"Measuring {work}")
        result = measure_step(lab, small, large, step, min(lab.options.runs, most),
                              limits.get((step.__name__, axis), FACTOR))
        if step is Trial.git_commit:
            limits["commit", "files"] = result["seconds"][1] / result["seconds"][0]
        yield {"row": axis, "growth": growth, "work": work, **result}


def measure(lab, axes):
    results = []
    for axis in axes:
        try:
            for result in measure_axis(lab, axis):
                results.append(result)
        except Failure as error:
            lab.end_background()
            results.append({"row": axis, **failed(axis, error)})
    return results
