"""A TCP relay in front of sshd that counts bytes and round trips, and breaks the link on request."""

import select
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from . import processes

Direction = Literal["up", "down"]

_BUFFER = 1 << 20


@dataclass
class Traffic:
    """Bytes of the encrypted stream, from the laptop (`up`) and to it (`down`)."""

    up: int = 0
    down: int = 0
    round_trips: int = 0

    @property
    def total(self) -> int:
        return self.up + self.down


@dataclass(eq=False)
class _Flow:
    """One direction of one connection."""

    direction: Direction
    source: socket.socket
    target: socket.socket
    pending: bytearray = field(default_factory=bytearray)
    released: int = 0  # how much of `pending` may go on while answers are held back
    ended: bool = False
    frozen: bool = False


@dataclass
class _Fault:
    kind: Literal["cut", "freeze"]
    direction: Direction
    offset: int
    refuse: bool = False


class Relay:
    """up, down: bytes passed so far. connections: how many came. tripped: set once a fault is due.

    While `refusing` is true, new connections are closed at once.
    """

    def __init__(self, sshd_port: int, commands: "list[subprocess.Popen[bytes]]") -> None:
        self.up = self.down = self.connections = 0
        self.refusing = False
        self.tripped = threading.Event()
        self._sshd_port = sshd_port
        self._commands = commands
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._flows: list[_Flow] = []
        self._fault: _Fault | None = None
        self._measuring: Traffic | None = None
        self._closing = False
        self._lock = threading.Lock()
        self._bell, self._rope = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> "Relay":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._change():
            self._closing = True
        self._thread.join()
        self._close(self._flows)
        for end in (self._listener, self._bell, self._rope):
            end.close()

    def cut(self, after: int = 0, direction: Direction = "up", refuse: bool = False) -> None:
        """Closes all connections, once, when `after` more bytes have passed in `direction`.

        With `refuse`, `refusing` becomes true then, so that nothing can reconnect.
        """
        self._arm(_Fault("cut", direction, getattr(self, direction) + after, refuse))

    def freeze(self, after: int = 0, direction: Direction = "up") -> None:
        """As `cut`, but the connections stay open and go silent. Later ones work."""
        self._arm(_Fault("freeze", direction, getattr(self, direction) + after))

    def mend(self) -> None:
        """Lets frozen connections go on, accepts new ones, and forgets a fault that is not due."""
        with self._change():
            self._fault = None
            self.refusing = False
            for flow in self._flows:
                flow.frozen = False

    @contextmanager
    def measure(self) -> Iterator[Traffic]:
        """Counts what the commands in the block cost. Read the result after the block.

        The link acts as if it were endlessly long: the cluster's answers are held back until every
        process on both sides is asleep, and each time that a command still needs them is a round
        trip. So the count does not depend on the machine's speed or load.
        """
        traffic = Traffic()
        processes.wait_until(self._settled)
        with self._change():
            up, down = self.up, self.down
            self._measuring = traffic
        try:
            yield traffic
        finally:
            with self._change():
                self._measuring = None
        processes.wait_until(self._settled)
        traffic.up, traffic.down = self.up - up, self.down - down

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self._lock:
            yield
        self._rope.send(b".")

    def _arm(self, fault: _Fault) -> None:
        with self._change():
            self.tripped.clear()
            self._fault = fault
            self._trip_if_due()

    def _settled(self) -> bool:
        with self._lock:
            return self._stalled() and not any(f.pending and not f.frozen for f in self._flows)

    def _stalled(self) -> bool:
        """True if nothing can happen until held bytes are released."""
        return processes.all_asleep() and not any(select.select(*self._interests(), [], 0))

    def _interests(self) -> tuple[list[socket.socket], list[socket.socket]]:
        flows = [flow for flow in self._flows if not flow.frozen]
        readers = [
            flow.source
            for flow in flows
            if not flow.ended and (len(flow.pending) < _BUFFER or self._holds(flow))
        ]
        return [self._listener, *readers], [flow.target for flow in flows if self._allowance(flow)]

    def _holds(self, flow: _Flow) -> bool:
        return self._measuring is not None and flow.direction == "down"

    def _allowance(self, flow: _Flow) -> int:
        size = flow.released if self._holds(flow) else len(flow.pending)
        if self._fault and self._fault.direction == flow.direction:
            return min(size, self._fault.offset - getattr(self, flow.direction))
        return size

    def _serve(self) -> None:
        while not self._closing:
            with self._lock:
                readers, writers = self._interests()
                held = [f for f in self._flows if self._holds(f) and len(f.pending) > f.released]
            try:
                ready = select.select([self._bell, *readers], writers, [], 0.002 if held else None)
            except (OSError, ValueError):  # The test has just cut these connections.
                continue
            with self._lock:
                if any(ready):
                    self._step(ready[0], ready[1])
                elif self._measuring and self._stalled():
                    self._release(held, self._measuring)

    def _release(self, held: list[_Flow], traffic: Traffic) -> None:
        alive = {process.pid for process in processes.living()}
        traffic.round_trips += any(command.pid in alive for command in self._commands)
        for flow in held:
            flow.released = len(flow.pending)

    def _step(self, readable: list[socket.socket], writable: list[socket.socket]) -> None:
        if self._bell in readable:
            self._bell.recv(4096)
        if self._listener in readable:
            self._accept()
        for flow in list(self._flows):
            if flow in self._flows and not flow.frozen:
                self._move(flow, flow.source in readable, flow.target in writable)
                self._trip_if_due()

    def _accept(self) -> None:
        near, _ = self._listener.accept()
        self.connections += 1
        far = socket.socket()
        if self.refusing or far.connect_ex(("127.0.0.1", self._sshd_port)) != 0:
            near.close()
            far.close()
            return
        for end in (near, far):
            end.setblocking(False)
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._flows += [_Flow("up", near, far), _Flow("down", far, near)]

    def _move(self, flow: _Flow, can_read: bool, can_write: bool) -> None:
        try:
            with suppress(BlockingIOError):
                if can_read:
                    data = flow.source.recv(_BUFFER)
                    flow.pending += data
                    flow.ended = not data
                    # A late acknowledgement would leave bytes waiting while their sender sleeps.
                    flow.source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                if can_write:
                    sent = flow.target.send(flow.pending[: self._allowance(flow)])
                    del flow.pending[:sent]
                    flow.released = max(0, flow.released - sent)
                    setattr(self, flow.direction, getattr(self, flow.direction) + sent)
        except OSError:
            flow.ended = True
            flow.pending.clear()
        if flow.ended and not flow.pending:
            self._close([f for f in self._flows if flow.source in (f.source, f.target)])

    def _trip_if_due(self) -> None:
        fault = self._fault
        if fault is None or getattr(self, fault.direction) < fault.offset:
            return
        self._fault = None
        self.refusing |= fault.refuse
        for flow in self._flows:
            flow.frozen = True
        if fault.kind == "cut":
            self._close(self._flows)
        self.tripped.set()

    def _close(self, flows: list[_Flow]) -> None:
        for flow in flows:
            with suppress(OSError):
                flow.source.shutdown(socket.SHUT_RDWR)
            flow.source.close()
        self._flows = [flow for flow in self._flows if flow not in flows]
