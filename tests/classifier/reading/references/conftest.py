import pytest

from classifier.core.references import Layout
from classifier.reading.references import read_reference


@pytest.fixture
def read(tmp_path):
    """Reads these contents as files. Other keywords than `labels` and `families` are the layout's."""

    def file(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def read(*contents, **options):
        paths = [file(f"file{number}", content) for number, content in enumerate(contents)]
        tables = {name: file(name, options.pop(name)) for name in ("labels", "families") if name in options}
        return read_reference(paths, **tables, layout=Layout(**options))

    return read
