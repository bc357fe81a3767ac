"""Makes faults happen at a known moment. Python loads it in processes with this folder on PYTHONPATH.

A record named `poison` kills its process. While FAULTS/closed exists, a record or a sample named `hold`
and any build wait, each leaving FAULTS/held-PID. While FAULTS/full exists, stored files go to /dev/full.
"""

import os
import signal
import sys
import time
from pathlib import Path

FAULTS = Path(os.environ["FAULTS"])


def hold():
    if (FAULTS / "closed").exists():
        (FAULTS / f"held-{os.getpid()}").touch()
    while (FAULTS / "closed").exists():
        time.sleep(0.02)


def faulty_classify_batch(model, records, *options):
    ids = {record.id for record in records if not record.skipped}
    if "poison" in ids:
        os.kill(os.getpid(), signal.SIGKILL)
    if "hold" in ids:
        hold()
    return classify_batch(model, records, *options)


def faulty_read_sample(file, name, *more):
    if name == "hold":
        hold()
    return read_sample(file, name, *more)


def faulty_build(*arguments, **options):
    hold()
    return build(*arguments, **options)


def faulty_open(path, flags, *more, **options):
    if flags & os.O_CREAT and "/files/" in str(path) and (FAULTS / "full").exists():
        os.close(real_open(path, flags, *more, **options))  # Leaves an empty file, as a full disk does.
        return real_open("/dev/full", os.O_WRONLY)
    return real_open(path, flags, *more, **options)


real_open, os.open = os.open, faulty_open
if "worker.pool" in sys.orig_argv:
    module = __import__("classifier.methods.classifying", fromlist=["*"])
    classify_batch, module.classify_batch = module.classify_batch, faulty_classify_batch
    module = __import__("classifier.reading.samples", fromlist=["*"])
    read_sample, module.read_sample = module.read_sample, faulty_read_sample
if "worker.builder" in sys.orig_argv:
    module = __import__("classifier.methods.building", fromlist=["*"])
    build, module.build = module.build, faulty_build
