"""Reads a reference from any mix of sources, and reports what each gave and what was left out.

`files` tells each source's kind, and `gathering` reads it. Families come from a source's own records
(`headers`, `sources`), from file names, or from tables (`label_tables`); `merging` makes proteins of it all.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from classifier.core.references import Layout, Reference
from classifier.reading.references.files import Role, open_sources
from classifier.reading.references.gathering import Gathering


def read_reference(
    paths: Sequence[Path],
    *,
    labels: Path | None = None,
    families: Path | None = None,
    layout: Layout | None = None,
    models: Mapping[str, Reference] | None = None,
) -> Reference:
    """Tables may stand among `paths` too. `models` are references, by name, to which the files are added."""
    gathering = Gathering(layout or Layout(), models or {})
    given: list[tuple[Path | None, Role]] = [(path, None) for path in paths]
    with ExitStack() as stack:
        for path, role in [*given, (labels, "labels"), (families, "families")]:
            for source in open_sources(path, role, gathering.layout, stack, gathering.report) if path else ():
                gathering.take(source)
        return gathering.finish()
