"""Runs and times commands, and owns every process that they leave behind."""

import contextlib
import ctypes
import os
import resource  # os.wait4 would load it later, when the ordinary user may be unable to
import shlex
import shutil
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 120


class Failure(Exception):
    """The benchmark cannot go on, or a sample did not do its work."""


@dataclass
class Outcome:
    seconds: float
    output: str


def check(holds, complaint):
    if not holds:
        raise Failure(complaint)


def progress(text):
    print(text, file=sys.stderr, flush=True)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        check(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.005)


def memory_file(content=b""):
    file = open(os.memfd_create("bench"), "w+b")
    file.write(content)
    file.seek(0)
    return file


def run(argv, env, stdin=b""):
    """Timed from spawn to exit, with no shell and no pipe to read in between."""
    argv = [str(word) for word in argv]
    program = shutil.which(argv[0], path=env["PATH"])
    check(program, f"{argv[0]} is not installed")
    with memory_file(stdin) as source, memory_file() as output, memory_file() as errors:
        actions = [(os.POSIX_SPAWN_DUP2, file.fileno(), number)
                   for number, file in enumerate((source, output, errors))]
        start = time.perf_counter()
        pid = os.posix_spawn(program, argv, env, file_actions=actions, setsid=True,
                             setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            said = (errors.read() or output.read())[-2000:].decode(errors="replace").strip()
            raise Failure(f"{shlex.join(argv)[:500]} ended with status {status}: {said}")
        return Outcome(seconds, os.fsdecode(output.read()))


def processes():
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


def is_child(pid):
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def families():
    """The ids of each process's children."""
    found = {}
    for pid in processes():
        with contextlib.suppress(OSError):
            parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
            found.setdefault(int(parent), []).append(pid)
    return found


def flush(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    LIBC.syncfs(descriptor)
    os.close(descriptor)


class Lab:
    """As a subreaper it inherits detached processes, so it can wait for them and measure them."""

    def __init__(self, options, site):
        self.options = options
        self.site = site
        self.subject = "generated"
        self.servers = set()
        self.inherited = set()

    def __enter__(self):
        check(LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "cannot become a subreaper")
        # Whatever the caller's shell left to this process is not the benchmark's to end.
        self.inherited = set(filter(is_child, processes()))
        os.umask(0o022)
        os.chdir(self.site.root)
        return self

    def __exit__(self, *_):
        self.servers.clear()
        self.end_background()

    def end_background(self):
        while strays := self.strays():
            for pid in strays:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)

    def strays(self):
        return set(filter(is_child, processes())) - self.servers - self.inherited

    def background(self):
        """The ids of all that the commands have left running."""
        family, found = families(), list(self.strays())
        for pid in found:
            found += family.get(pid, ())
        return found

    def reap(self):
        """Waits for the background to end. Returns the most bytes that one process of it held."""
        peaks = [0]

        def all_ended():
            strays = self.strays()
            for pid in strays:
                ended, _, usage = os.wait4(pid, os.WNOHANG)
                if ended:
                    peaks.append(usage.ru_maxrss * 1024)
            return not strays

        wait_until(all_ended, "background processes to end")
        return max(peaks)

    def settle(self):
        """So that no sample pays for the background work or the write-back of the one before."""
        self.reap()
        if not self.options.no_sync:
            flush(self.site.root)

    def delete_files(self):
        """Many at once: on a filesystem mounted with `discard`, each may wait for the disk."""
        sys.stdout.flush()
        self.reap()
        run(["sh", "-c", 'find "$1" -xdev -type f -print0 | xargs -0 -r -P 16 rm -f', "sh",
             self.site.root], {"PATH": os.environ["PATH"]})

    def in_turn(self, ours, peer, runs):
        """Calls each with 0, 1, ... and swaps who goes first. Returns their lists of samples."""
        samples = ([], [])
        for number in range(runs):
            for side in (number % 2, 1 - number % 2):
                self.settle()
                samples[side].append((ours, peer)[side](number))
        return samples
