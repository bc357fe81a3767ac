"""Made-up proteins and families, always the same."""

import numpy as np

from classifier.core.options import Options
from classifier.core.records import Record
from classifier.core.references import Label, Protein
from classifier.core.sequences import AMINO_ACIDS, BACKGROUND
from classifier.methods.classifying import classify_batch


def records(*sequences):
    return [Record(n, f"q{n}", "", sequence, len(sequence)) for n, sequence in enumerate(sequences, 1)]


def one(model, sequence, **options):
    return classify_batch(model, records(sequence), Options(**options))[0]


def rows(model, sequences, **options):
    return classify_batch(model, records(*sequences), Options(**options)).rows()


def noise(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length, p=BACKGROUND))


def mutated(sequence, share, seed=0):
    changed = np.random.default_rng(seed).random(len(sequence)) < share
    return "".join(np.where(changed, list(noise(len(sequence), seed + 10_000)), list(sequence)))


def family_of(name, ancestor, size, labels=None, share=0.2):
    labels, seed = (
        tuple(map(Label, [name] if labels is None else labels)),
        int.from_bytes(name.encode()) % 9973 * 100,
    )
    return [Protein(f"{name}{n}", mutated(ancestor, share, seed + n), labels) for n in range(size)]
