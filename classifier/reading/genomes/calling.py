"""Calling the genes of bacteria, archaea and phages, with Pyrodigal."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cache, partial
from itertools import chain, count
from typing import Any

from pyrodigal import IDEAL_SINGLE_GENOME, METAGENOMIC_BINS, GeneFinder, MetagenomicBin, MetagenomicBins

from classifier.core.options import Options
from classifier.core.progress import Progress
from classifier.core.records import Record
from classifier.core.threads import Cores, ordered_map
from classifier.errors import InputError
from classifier.reading import prodigal
from classifier.reading.genomes.contigs import Called, Contig, Gene, Tally, gc_spread, in_runs
from classifier.reading.genomes.genes import checked_protein
from classifier.reading.genomes.translation import BACTERIAL, MYCOPLASMA

_LARGEST_GENOME = 20_000_000  # The largest known of a bacterium has 16 Mb.
_TELLING_CONTIG = 500  # Training needs whole genes, which shorter ones rarely hold.
_LONG_CONTIG = 2_000  # Shorter ones say little about their genome's composition or density of genes.
_MIXED_GC = 0.05  # Drafts of one genome stay below it.
_BATCH_BASES = 200_000
_SHORTEST_CONTIG = 60  # Prodigal's shortest gene.
# Genes cover 80 to 95% of most prokaryotes' genomes, and what Prodigal calls half of a fly's.
_SPARSE, _TOO_SPARSE = 0.78, 0.6
_ENOUGH_TO_DOUBT, _ENOUGH_TO_REFUSE, _JUDGED_EARLY = 5_000, 50_000, 5_000_000
_SHORT_GENES = 700  # Bases on average. Whole genes have about 950.

_TRAINED = "when trained on the sample"
# Why the code is the mycoplasmas'. Without training, a low GC content can be enough for it.
_FOUND_BY_TRAINING = ", since TGA does not end them (if it is glycine, give --translation-table 25)"
_GUESSED = ", which is Prodigal's guess (if TGA is a stop, give --translation-table 11)"


class GeneCaller:
    """For one sample. `share_read` says how much of its file the contigs so far have taken."""

    def __init__(
        self, sample: str, options: Options, cores: Cores, progress: Progress, share_read: Callable[[], float]
    ) -> None:
        self._sample, self._options, self._cores = sample, options, cores
        self._progress, self._share_read = progress, share_read
        self._mode = ""
        self._total, self._long = Tally(), Tally()
        self._codes: Counter[int] = Counter()

    def records(self, contigs: Iterable[Contig]) -> Iterator[Record]:
        rest = iter(contigs)
        first = next(in_runs(rest, _LARGEST_GENOME + 1), [])
        expected = sum(len(contig.bases) for contig in first)
        if reason := self._why_not_trained(first, expected):
            self._mode = f"in metagenomic mode, {reason}"
            expected = int(expected / (self._share_read() if expected > _LARGEST_GENOME else 1))
            finder = GeneFinder(meta=True, mask=True, metagenomic_bins=_bins(self._options.translation_table))
            called = self._call(finder, chain(first, rest), expected)
        else:
            self._mode = _TRAINED
            called = self._call_trained(first, expected)
        numbers = count(1)
        for contig, genes in called:
            if contig.note:
                yield Record(next(numbers), contig.name, "", "", 0, contig.note, self._sample)
                continue
            for place, gene in enumerate(genes, 1):
                yield self._record(next(numbers), contig, place, gene)
            self._count(contig, genes)
            if self._long.bases > _JUDGED_EARLY:
                self._refuse_eukaryote()
        self._refuse_eukaryote()

    def taken(self) -> str:
        total, codes = self._total, sorted(self._codes, key=lambda code: -self._codes[code])
        text = (
            f"{total.contigs:,} contig{'s' * (total.contigs != 1)} of {total.bases:,} known bases, in which "
            f"Pyrodigal called {total.genes:,} gene{'s' * (total.genes != 1)} {self._mode}"
        )
        if codes:
            text += f", with genetic code {' or '.join(map(str, codes))}"
        if codes == [MYCOPLASMA] and not self._options.translation_table:
            text += _FOUND_BY_TRAINING if self._mode == _TRAINED else _GUESSED
        if self._long.bases >= _ENOUGH_TO_DOUBT and self._long.density < _SPARSE:
            text += (
                f". Genes cover only {self._long.density:.0%} of the sequence. If it is a eukaryote's, "
                "genes with introns are wrong: give its proteins, or its coding sequences "
                "(--input-type genes)"
            )
        return f"{text}."

    def _why_not_trained(self, contigs: list[Contig], size: int) -> str:
        if self._options.input_type == "metagenome":
            return "as asked"
        if size > _LARGEST_GENOME:
            return "as there is too much for one genome"
        telling = sum(len(each.bases) for each in contigs if len(each.bases) >= _TELLING_CONTIG)
        if telling < IDEAL_SINGLE_GENOME:
            return "as there is too little to train on"
        if gc_spread([contig.bases for contig in contigs if len(contig.bases) >= _LONG_CONTIG]) > _MIXED_GC:
            return "as their GC content is that of several genomes"
        return ""

    def _call_trained(self, contigs: list[Contig], size: int) -> Iterator[Called]:
        """Where TGA is a residue, the bacterial code cuts genes to pieces. Then the other one is tried."""

        def attempt(code: int) -> list[Called]:
            self._progress("Training the gene finder", 0)
            finder = GeneFinder(mask=True)
            train: Any = partial(finder.train, translation_table=code)
            self._cores.run(train, *(contig.bases for contig in contigs))
            return list(self._call(finder, contigs, size))

        called = attempt(self._options.translation_table or BACTERIAL)
        usual = Tally.of(called)
        if self._options.translation_table or (usual.density >= _SPARSE and usual.mean_gene >= _SHORT_GENES):
            return iter(called)
        other = Tally.of(again := attempt(MYCOPLASMA))
        better = other.density > max(usual.density + 0.03, 0.7) and other.mean_gene > 1.3 * usual.mean_gene
        return iter(again if better else called)

    def _call(self, finder: GeneFinder, contigs: Iterable[Contig], expected: int) -> Iterator[Called]:
        done = 0
        self._progress("Calling genes", 0)
        for batch in ordered_map(partial(_find, finder), in_runs(iter(contigs), _BATCH_BASES), self._cores):
            yield from batch
            done += sum(len(contig.bases) for contig, _ in batch)
            self._progress("Calling genes", min(done / max(expected, 1), 1))

    def _record(self, number: int, contig: Contig, place: int, gene: Gene) -> Record:
        """With a header like Prodigal's, so that the proteins keep their places when they are read again."""
        start, end, strand, (left, right), code, protein = gene
        name = f"{contig.name}_{place}"
        description = prodigal.description(start, end, strand, left, right)
        missing = prodigal.missing_ends(left, right, strand)
        sequence, length, note = checked_protein(protein, ["a partial gene"] if missing else [])
        where = self._sample, contig.name, start, end, strand
        return Record(
            number,
            name,
            description,
            sequence,
            length,
            note,
            *where,
            partial=missing,
            source="Pyrodigal",
            code=code,
        )

    def _count(self, contig: Contig, genes: list[Gene]) -> None:
        self._total.add(contig, genes)
        if len(contig.bases) >= _LONG_CONTIG:
            self._long.add(contig, genes)
        if genes:
            self._codes[genes[0].code] += 1

    def _refuse_eukaryote(self) -> None:
        long = self._long
        if not self._options.input_type and long.bases >= _ENOUGH_TO_REFUSE and long.density < _TOO_SPARSE:
            raise InputError(
                "The file looks like a eukaryote's genome: genes without introns cover only "
                f"{long.density:.0%} of it. Give its proteins or coding sequences. If it is a prokaryote's, "
                "give --input-type contigs, and --translation-table if it has a genetic code of its own."
            )


def _find(finder: GeneFinder, contigs: list[Contig]) -> list[Called]:
    """Pyrodigal's own genes hold on to many times the memory of their contig."""
    return [
        (
            contig,
            [
                Gene(
                    gene.begin,
                    gene.end,
                    "+" if gene.strand > 0 else "-",
                    (gene.partial_begin, gene.partial_end),
                    gene.translation_table,
                    gene.translate(include_stop=False),
                )
                for gene in (finder.find_genes(contig.bases) if len(contig.bases) >= _SHORTEST_CONTIG else ())
            ],
        )
        for contig in contigs
    ]


@cache
def _bins(code: int | None) -> MetagenomicBins:
    """Prodigal's ready models, each with its own genetic code unless one was asked for."""
    if not code:
        return METAGENOMIC_BINS
    bins = [MetagenomicBin(copy(each.training_info), each.description) for each in METAGENOMIC_BINS]
    for each in bins:
        each.training_info.translation_table = code  # type: ignore[assignment]
    return MetagenomicBins(bins)
