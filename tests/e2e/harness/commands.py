"""Commands that a test has started: through pipes, or on a terminal."""

import fcntl
import json
import os
import re
import select
import shlex
import struct
import subprocess
import termios
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from .processes import PATIENCE
from .sandbox import Sandbox

Argument = str | bytes | int | Path


def _words(argv: Sequence[Argument]) -> list[str]:
    return [str(word) if isinstance(word, int) else os.fsdecode(word) for word in argv]


@dataclass(repr=False)
class Result:
    """How a command ended. os.fsencode gives back the exact bytes of its output."""

    args: list[str]
    returncode: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        """Standard output as one JSON document, which must be valid UTF-8."""
        return json.loads(os.fsencode(self.stdout).decode())

    def __repr__(self) -> str:
        text = f"$ {shlex.join(self.args)}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"
        return f"{text}[exit {self.returncode}]".encode(errors="backslashreplace").decode()


class Running:
    """A command in a session of its own, so with no terminal. `process` is its Popen."""

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[Argument],
        cwd: Path,
        env: Mapping[str, str | Path | None],
        **streams: Any,
    ) -> None:
        self._sandbox = sandbox
        self._args = _words(argv)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            self._args,
            cwd=cwd,
            env={name: value for name, value in env.items() if value is not None},
            start_new_session=True,
            **(pipes | streams),
        )
        self.pid = self.process.pid
        sandbox.commands.append(self.process)

    def signal(self, number: int) -> None:
        self.process.send_signal(number)

    def wait(
        self, status: int | None = 0, input: str | bytes | None = None, timeout: float = PATIENCE
    ) -> Result:
        """Fails the test on a sanitizer report, or unless the exit is `status` (None: any)."""
        __tracebackhide__ = True
        try:
            output = self.process.communicate(input and os.fsencode(input), timeout)
        except subprocess.TimeoutExpired as late:
            self.process.kill()
            pytest.fail(f"no end of output in {timeout} s\n{self._result(late.stdout, late.stderr)}")
        return self._check(self._result(*output), status)

    def _result(self, stdout: bytes | None, stderr: bytes | None) -> Result:
        texts = (os.fsdecode(stream or b"") for stream in (stdout, stderr))
        return Result(self._args, self.process.returncode, *texts)

    def _check(self, result: Result, status: int | None) -> Result:
        __tracebackhide__ = True
        self._sandbox.check_reports(repr(result))
        if status is not None and result.returncode != status:
            pytest.fail(f"expected exit {status}\n{result}")
        return result


class Terminal(Running):
    """A command on a terminal of 24 by 80. All that it has shown so far is in `output`."""

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[Argument],
        cwd: Path,
        env: Mapping[str, str | Path | None],
    ) -> None:
        self.fd, far = os.openpty()
        sandbox.cleanup.callback(os.close, self.fd)
        self.resize(24, 80)
        self._shown = b""
        self._matched = 0
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far)
        try:
            super().__init__(sandbox, argv, cwd, env, preexec_fn=self._take_terminal, **streams)
        finally:
            os.close(far)

    @staticmethod
    def _take_terminal() -> None:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    @property
    def output(self) -> str:
        return os.fsdecode(self._shown)

    def resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def send(self, keys: str) -> None:
        os.write(self.fd, os.fsencode(keys))

    def expect(self, pattern: str, timeout: float = PATIENCE) -> re.Match[str]:
        """Reads until the regular expression matches, somewhere after the last match."""
        while not (match := re.compile(pattern).search(self.output, self._matched)):
            assert self._read(timeout), f"it ended without {pattern!r}: {self.output!r}"
        self._matched = match.end()
        return match

    def wait(self, status: int | None = 0, timeout: float = PATIENCE) -> Result:
        """As Running.wait. The result's stdout is all that the terminal showed."""
        __tracebackhide__ = True
        while self._read(timeout):
            pass
        self.process.wait(timeout)
        return self._check(self._result(self._shown, b""), status)

    def _read(self, timeout: float) -> bool:
        assert select.select([self.fd], [], [], timeout)[0], f"it hangs after {self.output!r}"
        try:
            data = os.read(self.fd, 65536)
        except OSError:  # how Linux reports that the far end is closed
            return False
        self._shown += data
        return bool(data)
