"""What a build learns from its reference."""

import numpy as np

from classifier.align.fingerprints import fingerprints
from classifier.core.references import Reference
from classifier.core.sequences import CODE, Sequences
from classifier.methods.building import build
from classifier.methods.default.learning.clusters import cluster
from classifier.methods.trials import FOLDS, draw_proteins
from classifier.model.engines import TRAITS
from tests.classifier.made_up import family_of, mutated, noise


def test_clusters_are_of_one_representative_and_align_from_end_to_end():
    a, b = noise(200, 1), noise(200, 2)
    kinds = [(a, 0), (b, 0), (a + b, 0), (a, 1)]
    sequences = Sequences.of(
        [mutated(each, 0.15, 10 * n + copy) for n, (each, _) in enumerate(kinds) for copy in range(5)]
    )
    last = np.arange(20) % 5 < 3
    centres = cluster(sequences, np.repeat([own for _, own in kinds], 5).astype(np.int32), last, 1)
    assert (centres // 5 == np.arange(20) // 5).all() and len(set(centres)) == 4
    assert not last[centres].any()


def test_a_profile_learns_what_its_members_have_where_its_centre_differs():
    ancestor = noise(200, 1)
    members = family_of("a", ancestor, 30)
    clusters = build(Reference(members)).engine.clusters
    assert clusters.profiles.centres.size == 1
    scores = np.stack(
        [(pairs := clusters.profiles.scores[:-128].reshape(10, -1)) & 15, pairs >> 4 & 15], 1
    ).reshape(20, -1)
    usual, own = CODE[list(ancestor.encode())], CODE[clusters.profiles.centres.letters]
    differing = np.flatnonzero((usual != own)[3:-3]) + 3  # A local alignment stops short of a changed end.
    assert (
        len(differing) > 20
        and (scores[usual[differing], differing] > scores[own[differing], differing]).all()
    )
    assert clusters.traits[0, TRAITS.index("members")] == np.log(30)


def test_a_family_is_placed_where_its_clusters_agree():
    shared = noise(120, 1)
    hosts = [noise(150, 2) + shared, shared + noise(300, 3), noise(250, 4) + shared + noise(250, 5)]
    model = build(
        Reference([p for n, host in enumerate(hosts) for p in family_of(f"p{n}", host, 3, ["a"], 0.1)])
    )
    places = dict(
        zip(
            model.proteins.sequences.lengths.tolist(),
            model.proteins.domains[["start", "end"]].tolist(),
            strict=True,
        )
    )
    assert (
        np.abs(np.subtract([places[n] for n in (270, 420, 620)], [(150, 270), (0, 120), (250, 370)])).max()
        < 20
    )


def test_each_protein_is_held_out_in_one_fold_whatever_else_the_reference_holds():
    prints = fingerprints(Sequences.of([noise(30, seed) for seed in range(600)]))
    folds = np.array([draw_proteins(prints, fold) for fold in range(FOLDS)])
    assert (folds.sum(axis=0) == 1).all() and folds.sum(axis=1).min() > 70
    assert (draw_proteins(prints[100:], 0) == folds[0, 100:]).all()
