"""The web tier: gunicorn, on a socket that `ratvec serve` has bound."""

import gc
import logging
import sys
import threading
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from ratvec_site.ops.processes import end_with_parent

PROCESSES = 2
THREADS = 1000  # One for each request in progress, started when needed. `turns` says which may run.


class QuietArbiter(Arbiter):
    def stop(self, graceful: bool = True) -> None:
        """Ending a process that a browser's idle connection keeps waiting is no error."""
        logging.disable(logging.ERROR)
        super().stop(graceful)


class Server(BaseApplication):
    def load_config(self) -> None:
        from ratvec_site.wsgi import application

        self.application = application
        get_resolver().url_patterns  # noqa: B018 (imports the views once, before the fork)
        gc.freeze()  # Collections then skip all of that, which keeps it shared and them short.
        options = {
            "bind": f"fd://{sys.argv[1]}",
            "workers": PROCESSES,
            "worker_class": "ratvec_site.ops.connections.Worker",
            "threads": THREADS,
            "worker_connections": 2 * THREADS,
            "limit_request_line": 8190,  # The most: groups of samples have a letter for each.
            "sendfile": False,  # It would wait for a client without stepping aside.
            "graceful_timeout": 3,
            "keepalive": 75,  # Longer than clients and proxies keep an idle connection.
            "timeout": 120,
            "control_socket_disable": True,
            "worker_tmp_dir": str(settings.FILE_UPLOAD_TEMP_DIR),
            "logconfig_dict": settings.LOGGING,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self.application


if __name__ == "__main__":
    end_with_parent()
    threading.stack_size(2 << 20)
    sys.setswitchinterval(0.0005)  # A page waits this long for the interpreter after each query.
    QuietArbiter(Server()).run()
