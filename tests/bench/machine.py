"""What is done with the caller's rights: building, copying in, mounting, and clearing up."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

from lab import Failure

SOURCE = Path(__file__).resolve().parents[2]
# Program: its Debian package, and the rows that need it.
TOOLS = {"bwrap": ("bubblewrap", {"exec"}), "curl": ("curl", {"proxy"}),
         "mkfs.xfs": ("xfsprogs", {"disk"}), "time": ("time", {"files", "sessions", "refs"})}
XFS_IMAGE_BYTES = 64 << 30


@dataclass
class Site:
    """A scratch folder with bin/sessions, support/ and, if one was given, source.git."""

    root: Path
    xfs: Path | None = None
    why_no_xfs: str = "needs root, or --xfs DIR"


def call(*argv):
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace", env=env, check=False)
    if done.returncode:
        raise Failure(f"{argv[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def ordinary_account():
    """Not `nobody` if it can be helped: in a user namespace all foreign files seem to be its."""
    try:
        return pwd.getpwnam("games")
    except KeyError:
        return pwd.getpwnam("nobody")


def hand_over(folder):
    if os.geteuid() == 0:
        account = ordinary_account()
        call("chown", "-hR", f"{account.pw_uid}:{account.pw_gid}", folder)


def find_program(options):
    """Without --program, installs what is missing and builds, as the other scripts do."""
    wanted = set(options.only) - ({"disk"} if options.xfs or os.geteuid() else set())
    missing = [package for tool, (package, users) in TOOLS.items()
               if users & wanted and not shutil.which(tool)]
    if options.program:
        if missing:
            raise Failure(f"these packages are needed: {' '.join(missing)}")
        if not (os.path.isfile(options.program) and os.access(options.program, os.X_OK)):
            raise Failure(f"'{options.program}' is not a program")
        return options.program
    script = """set -euo pipefail; source "$1"; install_packages "${BUILD_PACKAGES[@]}" "${@:2}" >&2
                build "$BUILD_ROOT/build" >&2; echo "$BUILD_ROOT/build/sessions" """
    done = subprocess.run(["bash", "-c", script, "bench", SOURCE / "scripts/lib/common.sh", *missing],
                          stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise Failure("cannot build the program")
    return done.stdout.strip()


def copy_repository(repository, copy):
    """Shares no inode with the original, whose link counts and owners must not change."""
    call("git", "clone", "-q", "--bare", "--no-local", "--template=", "--",
         os.path.abspath(repository), copy)
    try:
        call("git", "-C", copy, "rev-parse", "--verify", "HEAD")
    except Failure:
        raise Failure(f"'{repository}' has no commit") from None


def filesystem(path):
    return call("findmnt", "-no", "FSTYPE", "-T", path).split()[-1]


@contextlib.contextmanager
def scratch_folder(parent):
    if not os.path.isdir(parent):
        raise Failure(f"'{parent}' is not a folder")
    folder = Path(tempfile.mkdtemp(prefix="sessions-bench.", dir=parent)).resolve()
    try:
        yield folder
    finally:
        call("rm", "-rf", "--one-file-system", folder)


def provide_xfs(site, given, stack):
    if given:
        folder = stack.enter_context(scratch_folder(given))
        if filesystem(folder) != "xfs":
            raise Failure(f"'{given}' is not on XFS")
    elif os.geteuid() == 0:
        image, folder = site.root / "xfs.img", site.root / "xfs"
        folder.mkdir()
        try:
            call("truncate", "-s", str(XFS_IMAGE_BYTES), image)
            call("mkfs.xfs", "-q", "-m", "reflink=1", image)
            call("mount", "-o", "loop", image, folder)
        except Failure as error:
            site.why_no_xfs = " ".join(str(error).split())
            return
        stack.callback(call, "umount", "--lazy", folder)
    else:
        return
    hand_over(folder)
    site.xfs = folder


@contextlib.contextmanager
def prepared(options):
    """Everything is copied in, because the ordinary user may be unable to read the originals."""
    program = find_program(options)
    with contextlib.ExitStack() as stack:
        site = Site(stack.enter_context(scratch_folder(options.dir)))
        (site.root / "bin").mkdir()
        shutil.copy(program, site.root / "bin/sessions")
        shutil.copytree(SOURCE / "tests/support", site.root / "support")
        shutil.copy(SOURCE / "tests/bench/quick_forge.py", site.root / "support")
        if options.repository:
            copy_repository(options.repository, site.root / "source.git")
        if "disk" in options.only:
            provide_xfs(site, options.xfs, stack)
        hand_over(site.root)
        yield site


def become_ordinary():
    account = ordinary_account()
    os.chdir("/")
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.environ["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def as_ordinary_user(work):
    """Returns the exit status that `work` gives. Root stays behind, to unmount."""
    if os.geteuid() != 0:
        return work()
    child = os.fork()
    if child == 0:
        status = 1
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            become_ordinary()
            status = work()
            sys.stdout.flush()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)
    while True:
        try:
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except KeyboardInterrupt:
            os.kill(child, signal.SIGTERM)


def proc_field(path, name):
    lines = Path(path).read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)


def describe(lab):
    return {"cpu": proc_field("/proc/cpuinfo", "model name") or os.uname().machine,
            "cores": len(os.sched_getaffinity(0)),
            "memory_bytes": int(proc_field("/proc/meminfo", "MemTotal").split()[0]) * 1024,
            "kernel": os.uname().release,
            "filesystem": filesystem(lab.site.root),
            "git": call("git", "--version").split()[2],
            "repository": lab.subject}
