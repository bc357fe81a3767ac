"""A process for one model build. It takes no slot from classification, and gives its memory back."""

import gc
import os
import signal
import sys
import threading
import time

from ratvec_site import bootstrap
from ratvec_site.ops.processes import end_with_parent

_GRACE_SECONDS = 3


def _abort() -> None:
    """A signal breaks off a stalled download, but not a compiled kernel."""
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    end_with_parent()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Removes its scratch files.
    os.nice(10)
    gc.set_threshold(200_000)  # Proteins are many objects and no cycles.
    bootstrap.setup(migrate=False)
    from worker import builds

    builds.run_next("".join(sys.argv[1:]), _abort)
