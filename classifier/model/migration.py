"""Reading the reference out of a model of an earlier format. The rest is rebuilt from it, by `upgrade`."""

import numpy as np
import orjson

from classifier.core.sequences import Sequences
from classifier.model.atlas import Atlas
from classifier.model.proteins import DOMAIN, Proteins
from classifier.model.store import Arrays, Manifest, flatten

FORMAT_1_FAMILY = "id", "name", "description", "clan"


def migrate(manifest: Manifest, arrays: Arrays) -> Arrays:
    """Today's arrays of the families, the proteins and the atlas, with every number unchanged."""
    if manifest["format_version"] > 1:
        return arrays
    domains = np.zeros(len(arrays["domains"]), DOMAIN)
    for name, column in zip(("family", "start", "end", "exact", "tangled"), arrays["domains"].T, strict=True):
        domains[name] = column
    proteins = Proteins(
        Sequences(arrays["ids"], arrays["id_starts"]),
        Sequences(arrays["residues"], arrays["starts"]),
        Sequences(np.zeros(0, np.uint8), np.zeros_like(arrays["starts"])),
        domains,
        arrays["domain_starts"],
        arrays["group"],
    )
    return {
        "families": np.frombuffer(orjson.dumps(manifest["families"]), np.uint8),
        "terms": np.frombuffer(b"{}", np.uint8),
        **flatten(proteins, "proteins"),
        **flatten(Atlas(*(arrays[name] for name in Atlas._fields)), "atlas"),
    }
