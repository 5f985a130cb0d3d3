"""Types into a real interactive shell on a terminal: typist.py bash|zsh|fish SET_UP < CASES

A case is "KEYS => WORD|WORD", where a ⇥ is the Tab key. The line is then run, with `sessions`
changed to a program that records its arguments, which must be those words. After
"KEYS => shows: TEXT", the terminal must show that text.
"""
import os
import pty
import select
import sys
import termios
import time

PATIENCE_SECONDS = 30
PROMPT = b"ready> "
# Each has a prompt whose text differs from the command that sets it.
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "PS1='ready''> '"),
    "zsh": (["zsh", "-f"], "PS1='ready''> '"),
    "fish": (["fish"], "function fish_prompt; echo -n 'ready''> '; end; set fish_autosuggestion_enabled 0"),
}
RECORDER = "#!/bin/sh\nIFS='|'\nprintf '<<%s>>\\n' \"$*\"\n"


class Terminal:
    def __init__(self, argv):
        self.pid, self.fd = pty.fork()
        if not self.pid:
            os.execvp(argv[0], argv)
        termios.tcsetwinsize(self.fd, (50, 200))
        self.unread = b""

    def type(self, keys):
        os.write(self.fd, keys.replace("⇥", "\t").encode())

    def read_until(self, mark):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while mark not in self.unread:
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                sys.exit(f"gave up waiting for {mark!r} after {self.unread!r}")
            self.unread += os.read(self.fd, 65536)
        before, _, self.unread = self.unread.partition(mark)
        return before.decode(errors="replace")

    def close(self):
        self.type("\x15exit\r")
        try:
            while os.read(self.fd, 65536):
                pass
        except OSError:
            os.waitpid(self.pid, 0)


def try_case(terminal, keys, expected):
    """Returns what went wrong, if anything."""
    terminal.type(keys)
    if expected.startswith("shows: "):
        terminal.read_until(expected.removeprefix("shows: ").encode())
        return None
    # To the start of the line, where the command's name gets a prefix.
    terminal.type("\x01record-\r")
    terminal.read_until(b"<<")
    words = terminal.read_until(b">>")
    terminal.read_until(PROMPT)
    return None if words == expected else f"{keys}\n  expected: {expected}\n    actual: {words}"


def main():
    argv, prompt = SHELLS[sys.argv[1]]
    recorder = os.path.join(os.environ["TEST_ROOT"], "bin", "record-sessions")
    with open(recorder, "w") as file:
        file.write(RECORDER)
    os.chmod(recorder, 0o755)
    # Otherwise fish starts to turn every manual page into completions.
    os.makedirs(os.path.join(os.environ["XDG_DATA_HOME"], "fish/generated_completions"), exist_ok=True)
    cases = [line.rstrip("\n").split(" => ") for line in sys.stdin]
    terminal = Terminal(argv)
    terminal.type(f"{sys.argv[2]}; {prompt}\r")
    terminal.read_until(PROMPT)
    faults = [fault for keys, expected in cases if (fault := try_case(terminal, keys, expected))]
    terminal.close()
    sys.exit("\n".join(faults) or 0)


main()
