"""The lock to hold while NumPy reads a `.npy` header.

It parses the header with `ast`, which in Python 3.11 can raise SystemError in two threads at once.
"""

import os
import threading

PARSING = threading.Lock()

if hasattr(os, "register_at_fork"):  # A child must not inherit the lock from a thread that it lacks.
    os.register_at_fork(
        before=PARSING.acquire, after_in_parent=PARSING.release, after_in_child=PARSING.release
    )
