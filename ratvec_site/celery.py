"""The Celery app. The database is the truth, and a message only says "there is work"."""

from celery import Celery
from django.conf import settings
from kombu import Connection

CLASSIFY = "worker.classify"

app = Celery("ratvec")
app.conf.update(
    task_default_queue="ratvec",
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # None is acknowledged late, so none is.
    worker_lost_wait=1,
    worker_proc_alive_timeout=60,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.BROKER_URL:
    app.conf.broker_url = settings.BROKER_URL
    app.conf.broker_transport_options = {"socket_timeout": 10, "socket_connect_timeout": 5}
else:
    app.conf.broker_url = "localhost"  # Kombu asks for a host, whatever the transport.
    app.conf.broker_transport = "ratvec_site.broker:Transport"
    app.conf.broker_transport_options = {"folder": str(settings.DATA_DIR / "broker")}


def connect() -> Connection:
    """A connection that gives up quickly: nobody who asks for one can afford to wait."""
    hurry = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
    return app.connection_for_write(transport_options=hurry)


def wake(processes: int = 1) -> bool:
    """Send worker processes looking for work. If the broker is down, the sweep does it later."""
    try:
        with connect() as connection:
            producer = app.amqp.Producer(connection, auto_declare=False)
            for _ in range(processes):
                app.send_task(CLASSIFY, producer=producer, retry=False, ignore_result=True)
    except Exception:  # Each transport has errors of its own.
        return False
    return True
