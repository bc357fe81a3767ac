"""Checking that a model's arrays fit together, since the compiled search checks no bounds."""

import json
import re
from typing import Any

import numpy as np

from classifier.errors import CorruptModelError
from classifier.layout import (
    DIMENSIONS,
    FEATURES,
    HIGHEST_SCORE,
    LANES,
    PADDING,
    PROFILE_PATTERN,
    SEED_CLASSES,
    TRAITS,
)
from classifier.model import END, FAMILY, METHODS, START, Model
from classifier.search.sequences import LETTERS, offsets
from classifier.store import Arrays

_FIGURES = "accuracy", "recall", "precision", "false_assignments", "calibration_error"


def validate(model: Model) -> None:
    try:
        _check_manifest(model.manifest)
        _check_reference(model)
        (_check_paper if model.manifest["method"] == "paper" else _check_default)(model)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise CorruptModelError(f"The model's parts do not fit together ({error}). Build it again.") from None


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(part)


def _array(arrays: Arrays, name: str, dtype: type, *shape: int | None) -> np.ndarray:
    array = arrays[name]
    fits = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    _require(fits and array.dtype == dtype and array.flags.c_contiguous, name)
    _require(array.dtype.kind != "f" or (np.abs(array) < 1e15).all(), name)
    return array


def _starts(arrays: Arrays, name: str, count: int | None, total: int, dtype: type = np.int64) -> np.ndarray:
    """The bounds of `count` pieces of `total` items. Only an index, of unsigned numbers, has empty pieces."""
    starts = _array(arrays, name, dtype, None if count is None else count + 1)
    rising = starts[1:] >= starts[:-1] if dtype is np.uint32 else starts[1:] > starts[:-1]
    _require(len(starts) > 1 and starts[0] == 0 and starts[-1] == total and rising.all(), name)
    return starts


def _check_manifest(manifest: dict[str, Any]) -> None:
    _require(manifest["method"] in METHODS and isinstance(manifest["parameters"], dict), "method")
    texts = [*manifest["report"], *manifest["source"].values(), manifest.get("program_version", "")]
    _require(isinstance(manifest["report"], list) and all(isinstance(text, str) for text in texts), "source")
    json.dumps(manifest, ensure_ascii=False, allow_nan=False).encode()  # No page or database takes these.
    held_out = manifest["held_out"]
    shares = [held_out[name] for name in _FIGURES] + [band["accuracy"] for band in held_out["by_identity"]]
    _require(
        all(share is None or 0 <= share <= 1 for share in shares) and held_out["queries"] >= 0, "held_out"
    )
    # Result tables print these as they are.
    _require(not re.search(r"[\x00-\x1f]", "".join(map("".join, manifest["families"]))), "families")


def _check_reference(model: Model) -> None:
    arrays, count, families = model.arrays, model.manifest["proteins"], len(model.families)
    _require(len(model.family_numbers) == families and isinstance(count, int), "families")
    ids, residues = _array(arrays, "ids", np.uint8, None), _array(arrays, "residues", np.uint8, None)
    _require(ids.min() > ord(" ") and ord("A") <= residues.min() <= residues.max() <= ord("Z"), "residues")
    _starts(arrays, "id_starts", count, len(ids))
    lengths = np.diff(_starts(arrays, "starts", count, len(residues)))
    domains = _array(arrays, "domains", np.int32, None, 5)
    room = np.repeat(lengths, np.diff(_starts(arrays, "domain_starts", count, len(domains))))
    inside = (domains[:, START] < domains[:, END]) & (domains[:, END] <= room)
    _require(domains.min() >= 0 and inside.all(), "domains")
    _require(np.array_equal(np.unique(domains[:, FAMILY]), np.arange(families)), "domains")
    sizes = np.diff(_starts(arrays, "group_starts", None, count))
    _require(
        (_array(arrays, "group", np.int32, count) == np.repeat(np.arange(len(sizes)), sizes)).all(), "group"
    )
    substitution = _array(arrays, "substitution", np.int8, LETTERS, LETTERS)
    _require(substitution.max() <= HIGHEST_SCORE, "substitution")
    _array(arrays, "family_sizes", np.int64, families)
    _array(arrays, "family_map", np.float32, families, 2)
    _array(arrays, "family_vectors", np.float32, families, arrays["vectors"].shape[1])


def _check_paper(model: Model) -> None:
    arrays, parameters = model.arrays, model.manifest["parameters"]
    _require((parameters["similarity"], parameters["n"]) == ("common", 2), "parameters")
    dimensions = _array(arrays, "vectors", np.float32, model.manifest["proteins"], None).shape[1]
    representatives = _array(arrays, "representatives", np.uint8, None).tobytes().decode().split("\n")
    shapes = arrays["projection"].shape, arrays["offset"].shape
    _require(shapes == ((len(representatives), dimensions), (dimensions,)), "projection")
    _require(_array(arrays, "calibration", np.float64, 2, None).size, "calibration")


def _check_default(model: Model) -> None:
    arrays, count = model.arrays, model.manifest["proteins"]
    _array(arrays, "vectors", np.int8, count, DIMENSIONS)
    _array(arrays, "projection", np.float32, len(arrays["group_starts"]) - 1, DIMENSIONS)
    _array(arrays, "offset", np.float32, DIMENSIONS)
    units = _array(arrays, "hidden_weights", np.float64, FEATURES, None).shape[1]
    _array(arrays, "hidden_biases", np.float64, units)
    _array(arrays, "output_weights", np.float64, units)
    proteins = _array(arrays, "seed_entries", np.uint32, None)
    _starts(arrays, "seed_starts", None, len(proteins), np.uint32)
    _require(proteins.max(initial=0) < count, "seed_entries")

    centres = _starts(arrays, "cluster_starts", None, count)[:-1]
    _array(arrays, "traits", np.float64, len(centres), TRAITS)
    lengths = np.diff(arrays["starts"])[centres]
    letters = _array(arrays, "centres", np.uint8, lengths.sum())
    _require(
        (_starts(arrays, "centre_starts", len(centres), len(letters)) == offsets(lengths)).all(), "centres"
    )
    starts = offsets(lengths + LANES)
    scores = _array(arrays, "scores", np.int8, starts[-1] * LETTERS + LANES)
    blocks = np.split(scores, starts[1:] * LETTERS)
    pads = [*(block.reshape(LETTERS, -1)[:, :LANES] for block in blocks[:-1]), blocks[-1]]
    _require(scores.max() <= HIGHEST_SCORE and all((pad == PADDING).all() for pad in pads), "scores")
    _array(arrays, "sketches", np.int32, starts[-1] + LANES)
    columns = _array(arrays, "column_entries", np.uint32, None)
    _starts(arrays, "column_starts", len(SEED_CLASSES) ** PROFILE_PATTERN.count("1"), len(columns), np.uint32)
    real = np.repeat(
        np.tile([False, True], len(centres)), np.column_stack([0 * lengths + LANES, lengths]).ravel()
    )
    _require(real[columns].all(), "column_entries")
