"""A link to the cluster whose delay a test can change."""

import queue
import socket
import threading
import time
from contextlib import suppress


class LongLink:
    """Serves one connection to the cluster, and holds each answer back for `delay` seconds."""

    def __init__(self, sandbox, cluster):
        self.delay = 0.0
        self._keep = sandbox.cleanup.enter_context
        listener = self._keep(socket.create_server(("127.0.0.1", 0)))
        cluster.add_alias(cluster.host, listener.getsockname()[1])
        self._start(self._serve, listener, cluster.port)

    @staticmethod
    def _start(work, *args):
        def run():
            with suppress(OSError):
                work(*args)

        threading.Thread(target=run, daemon=True).start()

    def _serve(self, listener, port):
        near = self._keep(listener.accept()[0])
        far = self._keep(socket.create_connection(("127.0.0.1", port)))
        answers = queue.SimpleQueue()
        self._start(self._hold, far, answers)
        self._start(self._deliver, answers, near)
        while data := near.recv(1 << 20):
            far.sendall(data)

    def _hold(self, far, answers):
        try:
            while data := far.recv(1 << 20):
                answers.put((time.monotonic() + self.delay, data))
        finally:
            answers.put(None)

    @staticmethod
    def _deliver(answers, near):
        for due, data in iter(answers.get, None):
            time.sleep(max(0, due - time.monotonic()))
            near.sendall(data)
