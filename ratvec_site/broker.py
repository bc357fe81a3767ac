"""The embedded broker: a kombu transport whose messages are files in a folder.

Kombu's own filesystem transport creates a message before writing it, and so loses some when
consumers race. Here a message appears whole, by a rename, and belongs to whoever deletes it.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.asynchronous import Hub
from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    @property
    def folder(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])

    def _messages(self, queue: str) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.suffix == f".{queue}")

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        draft = self.folder / f"{time.time_ns()}-{uuid.uuid4().hex}"
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(f".{queue}"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._messages(queue):
            try:
                text = path.read_bytes()
                path.unlink()
                return loads(text)
            except (FileNotFoundError, ValueError):  # Another consumer won, or a power cut emptied it.
                continue
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "embedded"
    polling_interval = 0.025
    cycle: Any
    # Otherwise Celery uses a pool whose processes share a lock, and killing an idle one stalls them all.
    implements = virtual.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Hub) -> None:
        loop.call_repeatedly(self.polling_interval, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)
