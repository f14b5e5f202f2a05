"""Servers on loopback, for the tests of forwarding. Each runs in threads until its test ends."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from harness.sandbox import Sandbox


def reserve_port(sandbox: Sandbox) -> socket.socket:
    """A socket that is bound, so that the port is nobody else's, and does not listen yet."""
    holder = sandbox.cleanup.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    return holder


def serve(
    sandbox: Sandbox, handle: Callable[[socket.socket], object], holder: socket.socket | None = None
) -> int:
    """Calls `handle` for each connection, and returns the port."""
    listener = holder or reserve_port(sandbox)
    listener.listen(512)
    sandbox.cleanup.callback(listener.shutdown, socket.SHUT_RDWR)

    def answer(client: socket.socket) -> None:
        with client, suppress(OSError):
            handle(client)

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return listener.getsockname()[1]


def echo_server(sandbox: Sandbox, holder: socket.socket | None = None) -> int:
    def echo(client: socket.socket) -> None:
        while data := client.recv(1 << 16):
            client.sendall(data)

    return serve(sandbox, echo, holder)
