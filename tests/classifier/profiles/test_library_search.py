"""Searching a library, against HMMER itself."""

import numpy as np
import pyhmmer
import pytest
from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextSequence

from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, Sequences
from classifier.model import store
from classifier.profiles.library import II, MI, Library
from classifier.profiles.preparing import prepare
from classifier.profiles.search import SEQUENCE_EVALUE, search

AMINO = Alphabet.amino()
THIOREDOXINS = {"PF00085", "PF00578", "PF08534", "PF13098"}
BOUNDS = ["query_start", "query_end", "profile_start", "profile_end"]


@pytest.fixture(scope="module")
def library(small_hmms):
    return prepare(small_hmms, [0 if family in THIOREDOXINS else -1 for family in small_hmms])


@pytest.fixture(scope="module")
def members(small_hmms, starter_reference):
    proteins = starter_reference.proteins
    return [p.sequence for family in small_hmms for p in [p for p in proteins if family in p.families][:25]]


def noise(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length, p=BACKGROUND))


def worn(text, share, seed):
    kept = np.random.default_rng(seed).random(len(text)) > share
    return "".join(np.where(kept, list(text), list(noise(len(text), seed + 1000))))


def hmmsearch(hmms, texts, **options):
    """The bits and bounds of each pair's domains."""
    block = DigitalSequenceBlock(
        AMINO, (TextSequence(name=str(n), sequence=text).digitize(AMINO) for n, text in enumerate(texts))
    )
    found = {}
    for profile, hits in enumerate(
        pyhmmer.hmmsearch(hmms, block, cpus=1, **options or {"bit_cutoffs": "gathering"})
    ):
        for hit in hits.included:
            for domain in hit.domains.included:
                own = domain.alignment
                bounds = own.target_from - 1, own.target_to, own.hmm_from - 1, own.hmm_to
                found.setdefault((int(hit.name), profile), []).append((domain.score, bounds))
    return found


def ours(library, texts, **options):
    table, found = search(library, Sequences.of(texts), **options).table, {}
    for row in table[table["passes"]]:
        found.setdefault((row["query"], row["profile"]), []).append((row["bits"], row[BOUNDS].tolist()))
    return found


def consensus(hmms, family):
    return hmms[family].consensus.upper()


def test_real_proteins_get_hmmers_families_scores_and_bounds(library, small_hmms, members):
    theirs, found = hmmsearch(small_hmms.values(), members), ours(library, members)
    both = theirs.keys() & found.keys()
    assert len(theirs) > 250 and len(both) >= 0.97 * len(theirs) and len(both) >= 0.99 * len(found)
    scores = {(pair, bounds): bits for pair in both for bits, bounds in found[pair]}
    errors = [abs(scores.get((pair, bounds), 0) - bits) for pair in both for bits, bounds in theirs[pair]]
    assert np.percentile(errors, 85) < 0.05


def test_composition_is_corrected_for_as_hmmer_does(library, small_hmms):
    texts = [consensus(small_hmms, "PF00037") + "CC"]
    table = search(library, Sequences.of(texts)).table
    [[(bits, _)]] = hmmsearch(small_hmms.values(), texts).values()
    assert table["bias"].max() > 3 and table["bits"].max() == pytest.approx(bits, abs=0.05)


def test_repeats_are_corrected_for_composition_as_hmmer_does(library, small_hmms):
    texts = [
        "".join(worn(consensus(small_hmms, "PF00037"), 0.15, 9 * n + copy) for copy in range(3))
        for n in range(20)
    ]
    theirs, found = hmmsearch(small_hmms.values(), texts), ours(library, texts)
    scores = {(pair, bounds): bits for pair, own in found.items() for bits, bounds in own}
    errors = [
        abs(scores.get((pair, bounds), 0) - bits) for pair, own in theirs.items() for bits, bounds in own
    ]
    assert len(errors) > 30 and np.median(errors) < 0.1


def test_what_hmmers_filters_drop_is_found_only_when_sensitive(small_hmms):
    hmm = small_hmms["PF00132"].copy()
    hmm.cutoffs.gathering = 8, 8
    random, likeliest = np.random.default_rng(0), list("GGIIVVANDSTCK")
    texts = [
        worn(consensus(small_hmms, "PF00132"), 0.6, n) + "".join(random.choice(likeliest, 60))
        for n in range(300)
    ]
    library, hints = prepare({"own": hmm}, [-1]), (np.arange(300), np.zeros(300, int))
    usual, sensitive = (ours(library, texts, sensitive=mode, hints=hints).keys() for mode in (False, True))
    filtered = hmmsearch([hmm], texts, bit_cutoffs="gathering", F2=1).keys()
    whole = hmmsearch([hmm], texts, bit_cutoffs="gathering", F1=1, F2=1, F3=1).keys()
    assert len(whole - filtered) > 30
    assert len(usual ^ filtered) < 10 and len(sensitive ^ whole) < 10


@pytest.mark.parametrize(("family", "copies"), [("PF00085", 5), ("PF00515", 12), ("PF00085", 60)])
def test_each_copy_of_a_tandem_repeat_is_a_domain(library, small_hmms, family, copies):
    unit = consensus(small_hmms, family)
    text = noise(30) + "".join(worn(unit, 0.1 * (len(unit) > 50), copy) for copy in range(copies))
    domains = ours(library, [text])[0, list(small_hmms).index(family)]
    assert [round((bounds[0] - 30) / len(unit)) for _, bounds in domains] == list(range(copies))
    assert all(bounds[1] - bounds[0] > 0.7 * len(unit) for _, bounds in domains)


def test_a_domain_inserted_into_one_of_its_clan_is_kept_with_it(small_hmms):
    hmms = {family: small_hmms[family] for family in ("PF00121", "PF00037")}
    host, guest = (consensus(hmms, family) for family in hmms)
    steps = np.asarray(hmms["PF00121"].transition_probabilities)
    loop = 40 + (steps[:, MI] * steps[:, II] ** len(guest))[40:-40].argmax()
    text = host[:loop] + "GSG" + guest + "GSG" + host[loop:]
    table = search(prepare(hmms, [0, 0]), Sequences.of([text])).table
    assert table[BOUNDS].tolist() == [own[0][1] for own in hmmsearch(hmms.values(), [text]).values()]
    assert table["query_start"][0] < table["query_start"][1] < table["query_end"][1] < table["query_end"][0]
    assert table["passes"].all() and not table["lost"].any()


def test_domains_are_found_all_along_a_very_long_query(library, small_hmms):
    families = "PF00186", "PF00121", "PF00044"
    text = "".join(noise(30_000, n) + worn(consensus(small_hmms, f), 0.4, n) for n, f in enumerate(families))
    theirs, found = hmmsearch(small_hmms.values(), [text]), ours(library, [text])
    assert len(theirs) == 3
    assert {pair: own[0][1] for pair, own in found.items()} == {
        pair: own[0][1] for pair, own in theirs.items()
    }


@pytest.mark.parametrize("length", [14, 2500])
def test_short_and_long_profiles_without_thresholds(length):
    text = "WCHWYCMHWCYHWC" if length == 14 else noise(length, 5)
    sequence = TextSequence(name="own", sequence=text).digitize(AMINO)
    hmm = pyhmmer.plan7.Builder(AMINO).build(sequence, pyhmmer.plan7.Background(AMINO))[0]
    texts = [noise(40) + worn(text, 0.4 * (length > 14), 1) + noise(50, 2), noise(300, 3)]
    library = prepare({"own": hmm}, [-1])
    [(bits, bounds)] = hmmsearch([hmm], texts, Z=1, incE=SEQUENCE_EVALUE)[0, 0]
    assert ours(library, texts) == {(0, 0): [(pytest.approx(bits, abs=0.3), bounds)]}


def test_without_thresholds_the_evalue_decides(small_hmms):
    hmm = small_hmms["PF00186"].copy()
    del hmm.cutoffs.gathering
    texts = [worn(consensus(small_hmms, "PF00186"), 0.6 + seed / 300, seed) for seed in range(60)]
    hints = np.arange(60), np.zeros(60, int)
    found = ours(prepare({"own": hmm}, [-1]), texts, hints=hints)
    assert 10 < len(found) < 50
    assert found.keys() == hmmsearch([hmm], texts, Z=1, incE=SEQUENCE_EVALUE, F2=1).keys()


def test_the_best_of_a_clan_wins_its_residues(library, small_hmms):
    queries = Sequences.of([consensus(small_hmms, "PF00578")])
    table = search(library, queries).table
    passed = {library.ids.text(row["profile"]): row for row in table[table["passes"]]}
    winner, sister = passed["PF00578"], passed["PF08534"]
    assert sister["lost"] and not winner["lost"]
    assert winner["lead"] == -sister["lead"] == winner["bits"] - sister["bits"]
    apart = search(library._replace(clans=np.full(library.size, -1, np.int32)), queries).table
    assert not apart["lost"].any() and (apart["lead"] == table["lead"]).all()


def test_hints_and_sensitivity_find_what_the_index_misses(library, small_hmms):
    number = list(small_hmms).index("PF00121")
    texts = [worn(consensus(small_hmms, "PF00121"), 0.74, seed) for seed in range(400)]
    hints = np.arange(len(texts)), np.full(len(texts), number)
    usual, sensitive, hinted = (
        ours(library, texts, **o) for o in ({}, {"sensitive": True}, {"sensitive": True, "hints": hints})
    )
    assert usual.keys() < sensitive.keys() < hinted.keys()


def test_near_misses_are_reported_and_do_not_pass(library, small_hmms):
    texts = [worn(consensus(small_hmms, "PF00186"), 0.72, seed) for seed in range(80)]
    hints = np.arange(80), np.full(80, list(small_hmms).index("PF00186"))
    table = search(library, Sequences.of(texts), hints=hints).table
    assert 0 < table["passes"].sum() < len(table) and ((table["margin"] >= 0) == table["passes"]).all()


def test_a_result_depends_on_no_other_query(library, members):
    texts = [*members[::9], "ACDEFGHIKL", "X" * 50, "Q" * 900]
    together = search(library, Sequences.of(texts))
    columns = [
        name for name in together.table.dtype.names if name not in ("query", "first_block", "last_block")
    ]
    for number, text in enumerate(texts):
        alone, own = search(library, Sequences.of([text])), together.table[together.table["query"] == number]
        assert alone.table[columns].tolist() == own[columns].tolist()
    assert not len(search(library, Sequences.of([])).table)


def test_blocks_spell_the_alignment(library, members):
    table, blocks = search(library, Sequences.of(members[::5]))
    for row in table:
        text, centre = members[::5][row["query"]], library.profiles.centres.text(row["profile"])
        own = blocks[row["first_block"] : row["last_block"]][::-1]
        pairs = np.array(
            [(start + step, column + step) for start, column, size in own for step in range(size)]
        )
        assert (np.diff(pairs, axis=0) > 0).all() and row["start"] <= pairs[0, 0] <= pairs[-1, 0] < row["end"]
        assert (row["pairs"], row["matches"]) == (len(pairs), sum(text[i] == centre[k] for i, k in pairs))


def test_a_stored_library_gives_its_profiles_back(library, small_hmms, members):
    stored = store.assemble(Library, store.flatten(library, "library"), "library")
    stored.check()
    hmms = stored.hmms()
    again = store.flatten(prepare(hmms, library.clans), "library")
    assert all(
        np.array_equal(again[name], array) for name, array in store.flatten(library, "library").items()
    )
    assert (
        hmmsearch(hmms.values(), members[::10]).keys() == hmmsearch(small_hmms.values(), members[::10]).keys()
    )


def test_a_library_with_a_part_cut_short_is_refused(library):
    arrays = store.flatten(library, "library")
    for name, array in arrays.items():
        with pytest.raises((ValueError, IndexError)):
            store.assemble(Library, arrays | {name: array[:-1]}, "library").check()
