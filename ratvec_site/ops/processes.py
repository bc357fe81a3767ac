"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

GRACE = 10  # Seconds to end by itself, before a child is killed.

# Left to itself, glibc keeps for each thread the most memory that it ever needed.
FRUGAL_MALLOC = {
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 18),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 22),
}

Process = subprocess.Popen[bytes]


def start(
    module: str, *arguments: object, fds: Sequence[int] = (), variables: dict[str, str] | None = None
) -> Process:
    environment = os.environ | (variables or {})
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=fds, env=environment
    )


def stop(children: Iterable[Process | None]) -> None:
    started = [child for child in children if child]
    for child in started:
        child.terminate()
    for child in started:
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE)
        child.kill()
        child.wait()


def end_with_parent() -> None:
    """For the child. Its standard input closes when the parent dies, however that happens."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C while it starts needs no traceback.
    threading.Thread(target=watch, daemon=True).start()
