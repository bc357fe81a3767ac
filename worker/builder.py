"""A process for one model build. It takes no slot from classification, and gives its memory back."""

import os
import signal
import sys

from ratvec_site import bootstrap
from ratvec_site.ops.processes import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Removes its scratch files.
    os.nice(10)
    bootstrap.setup(migrate=False)
    from worker import builds

    builds.run_next()
