"""A zip archive that is written strictly forwards, and handed over piece by piece."""

import io


class Outlet(io.BytesIO):
    """A file that cannot tell or seek, so `zipfile` never goes back."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
