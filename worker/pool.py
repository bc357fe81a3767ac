"""A Celery worker, as the supervisor starts it: `SIZE READY_FD [MODEL]`."""

import gc
import logging
import os
import sys
import warnings

from celery import signals
from celery.exceptions import SecurityWarning

from classifier.errors import ModelError
from classifier.model import Model
from ratvec_site import bootstrap
from ratvec_site.ops.processes import end_with_parent

logger = logging.getLogger("worker")


def main(size: str, ready_fd: str, model: str = "") -> None:
    end_with_parent()
    bootstrap.setup(migrate=False)
    from classifier.methods.classifying import warm_up
    from ratvec_site.celery import app

    try:  # Compiled once here, the kernels are ready in every forked process.
        if model:
            warm_up(Model.open(model))
    except ModelError as error:
        logger.error("The default model cannot be used. %s", error)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Keeps Django's.
    signals.worker_ready.connect(lambda **_: os.write(int(ready_fd), b"."), weak=False)
    warnings.simplefilter("ignore", SecurityWarning)  # Who runs the service is the operator's choice.
    app.conf.worker_concurrency = int(size)
    app.conf.imports = ["worker.tasks"]
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    gc.freeze()  # Collections then skip numba's heap, which keeps it shared and them short.
    gc.set_threshold(50_000)  # A chunk's rows are many objects and no cycles.
    app.worker_main(["--quiet", "worker", *options])


if __name__ == "__main__":
    main(*sys.argv[1:])
