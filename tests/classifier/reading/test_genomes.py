"""Pyrodigal's own test genome, Corynebacterium diphtheriae, stands in for an assembly."""

import gzip
import io
import random
import re
from importlib.resources import files

import pyrodigal
import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement, translate
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord

from classifier.core.options import Options
from classifier.errors import InputError
from classifier.output.places import region_spans
from classifier.reading.genomes import calling
from classifier.reading.genomes.translation import genetic_code
from classifier.reading.samples import read_sample

PACKED = files("pyrodigal.tests.data") / "GCF_001457455.1_NCTC11397_genomic.fna.gz"
GENOME = "".join(gzip.decompress(PACKED.read_bytes()).decode().split("\n")[1:2000])[:120_000]
PROTEIN = "MSDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLN"
CODONS = {translate(a + b + c): a + b + c for a in "TCAG" for b in "TCAG" for c in "TCAG"}
GENE = "".join(map(CODONS.get, PROTEIN)) + "TAA"
GENE_IN_CODE_4 = "".join(map((CODONS | {"W": "TGA"}).get, PROTEIN)) + "TAA"


def read(text, threads=1, **options):
    with read_sample(io.BytesIO(text.encode()), "s", Options(**options), threads=threads) as reading:
        return list(reading.records()), reading.taken


def fasta(*sequences):
    return "".join(f">c{number}\n{sequence}\n" for number, sequence in enumerate(sequences, 1))


def bases_of(record, contig, spans=None):
    pieces = [(contig * 2)[start - 1 : end] for start, end in spans or record.spans]
    return "".join(map(reverse_complement if record.strand == "-" else str, pieces))


@pytest.fixture(scope="module")
def called():
    return read(fasta(GENOME))[0]


@pytest.fixture(scope="module")
def genes(called):
    return [bases_of(record, GENOME) for record in called if not record.partial]


# Contigs


@pytest.mark.parametrize(("size", "mode"), [(120_000, "trained"), (30_000, "metagenomic")])
def test_genes_are_pyrodigals_and_translate_from_their_places(size, mode):
    contig = GENOME[100:size]
    finder = pyrodigal.GeneFinder(meta=mode == "metagenomic")
    if mode == "trained":
        finder.train(contig)
    records, taken = read(fasta(contig))
    assert [(r.start, r.end, r.sequence) for r in records] == [
        (gene.begin, gene.end, gene.translate(include_stop=False)) for gene in finder.find_genes(contig)
    ]
    assert all(translate(bases_of(r, contig), 11).rstrip("*")[1:] == r.sequence[1:] for r in records)
    assert {r.strand for r in records} == {"+", "-"} and mode in taken
    assert (records[0].id, records[0].partial, records[0].note) == ("c1_1", "5'", "a partial gene")


def test_case_rna_and_line_width_change_no_gene(called):
    assert read(fasta(re.sub("(.{70})", "\\1\r\n", GENOME.lower().replace("t", "u"))))[0] == called


def test_no_gene_runs_across_a_gap(called):
    middle = (called[20].start + called[20].end) // 2
    records, _ = read(fasta(GENOME[:middle] + "N" * 300 + GENOME[middle:]))
    assert not any("XXX" in record.sequence for record in records) and len(records) > 0.9 * len(called)


def test_a_genome_in_which_tga_is_tryptophan_is_recognised(called):
    recoded = list(GENOME)
    for record in called:
        codons = re.findall("...", bases_of(record, GENOME))
        gene = "".join({"TGG": "TGA", "TGA": "TAA"}.get(codon, codon) for codon in codons)
        recoded[record.start - 1 : record.end] = reverse_complement(gene) if record.strand == "-" else gene
    records, taken = read(text := fasta("".join(recoded)))
    assert len({r.sequence[-40:] for r in records} & {r.sequence[-40:] for r in called}) > 0.8 * len(called)
    assert "genetic code 4, since TGA does not end them" in taken
    assert {r.code for r in read(text, translation_table=11, input_type="contigs")[0]} == {11}


def test_code_4_without_training_is_called_a_guess():
    codons = {translate(a + b + c, 4): a + b + c for a in "GCTA" for b in "GCTA" for c in "GCTA"}
    gene = "".join(map(codons.get, "M" + 3 * "KIINLWDDSFKTNILKAWGEILIDFWKEW")) + "TAA"
    taken = read(fasta(f"TTAATTAAAGGAGGTAATTT{gene}" * 8), input_type="metagenome")[1]
    assert "genetic code 4, which is Prodigal's guess" in taken


def test_a_small_input_takes_the_code_that_is_asked_for():
    assert {record.code for record in read(fasta(GENOME[:9000]), translation_table=25)[0]} == {25}
    assert {record.code for record in read(fasta(GENOME[:9000]))[0]} == {11}


def test_a_large_metagenome_streams_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(calling, "_LARGEST_GENOME", 100_000)
    monkeypatch.setattr(calling, "_BATCH_BASES", 10_000)
    text = fasta(*re.findall(".{300}", GENOME), "ACGT", "")
    records, taken = read(text, threads=3)
    assert records == read(text, input_type="metagenome")[0] and "too much for one genome" in taken
    assert [record.number for record in records] == list(range(1, len(records) + 1)) and len(records) > 300


def test_a_stray_protein_among_contigs_is_skipped_in_its_place():
    records, taken = read(fasta(*re.findall(".{3000}", GENOME)[:20], PROTEIN, GENOME[:3000]))
    (skipped,) = (record for record in records if record.skipped)
    assert (skipped.id, records[skipped.number].id) == ("c21", "c22_1") and "line 41" in skipped.note
    assert taken.startswith("21 contigs")


def test_contigs_of_several_genomes_are_not_trained_on_together():
    other = (
        GENOME[60_000:]
        .replace("GCC", "GCT")
        .replace("CGC", "AGA")
        .replace("GGC", "GGA")
        .replace("CTG", "TTA")
        .replace("ACC", "ACA")
        .replace("GAG", "GAA")
    )
    assert "several genomes" in read(fasta(GENOME[:60_000], other))[1]


def test_a_eukaryotes_genome_is_refused_unless_it_is_said_to_be_contigs(genes):
    chance = random.Random(0)
    exons = re.findall(".{150}", "".join(genes))[:120]
    text = fasta("".join(exon + "".join(chance.choices("AATTCG", k=800)) for exon in exons))
    with pytest.raises(InputError, match=r"eukaryote.*--input-type contigs"):
        read(text)
    assert "eukaryote" in read(text, input_type="contigs")[1]


def test_proteins_keep_their_places_through_prodigals_headers(called):
    again, _ = read("".join(f">{r.id} {r.description}\n{r.sequence}*\n" for r in called))
    assert [(*r[7:11], r.partial) for r in again] == [(*r[7:11], r.partial) for r in called]


# Coding sequences


def test_coding_sequences_are_translated(called, genes):
    records, taken = read(fasta(*genes))
    assert [r.sequence for r in records] == [r.sequence for r in called if not r.partial]
    assert any(not gene.startswith("ATG") for gene in genes) and "coding sequences" in taken


def test_what_is_odd_among_genes_is_skipped_or_noted(genes):
    text = fasta(genes[0][1:], GENE[:90] + "TGA" + GENE[90:], "TAAA" * 30, *genes)
    shifted, stopped, other, *_, pseudo = read(f"{text}>p [pseudo=true]\n{GENE}\n")[0]
    assert shifted.sequence == translate(genes[0][3:-3]) and "from base 3" in shifted.note
    assert stopped.sequence == f"{PROTEIN[:30]}X{PROTEIN[30:]}" and "inner stop" in stopped.note
    assert other.skipped and other.note.endswith("(line 5)")
    assert pseudo.skipped and "pseudogene" in pseudo.note


def test_genes_in_code_4_are_recognised_only_if_there_are_enough():
    gene = GENE_IN_CODE_4
    assert {record.sequence for record in read(fasta(*[gene] * 10))[0]} == {PROTEIN}
    with pytest.raises(InputError, match="--translation-table 4"):
        read(fasta(gene))
    assert read(fasta(gene), translation_table=4)[0][0].sequence == PROTEIN


def test_what_could_be_genes_or_contigs_is_refused_until_it_is_said(genes):
    text = fasta(*genes[:6], *re.findall(".{2000}", GENOME)[:4])
    with pytest.raises(InputError, match=r"--input-type genes.*--input-type contigs"):
        read(text)
    assert [record.skipped for record in read(text, input_type="genes")[0]] == [False] * 6 + [True] * 4
    assert all(record.contig for record in read(text, input_type="contigs")[0])
    assert read(fasta(GENE), input_type="proteins")[0][0].sequence == GENE
    with pytest.raises(InputError, match="holds proteins"):
        read(fasta(PROTEIN), input_type="contigs")


# Annotated genomes

BACK = reverse_complement(GENE)
PIECES = (
    GENE[100:],
    "GTG" + GENE[3:],
    BACK,
    GENE[:50],
    "CCCCC",
    GENE[50:],
    BACK[:70],
    "CC",
    BACK[70:],
    "C" + GENE[3:],
    GENE_IN_CODE_4,
    GENE,
    GENE[:100],
)
CONTIG = "".join(PIECES)
SPAN = [(len("".join(PIECES[:n])) + 1, len("".join(PIECES[: n + 1]))) for n in range(len(PIECES))]
FEATURES = {  # The pieces in the order of reading, the strand and the qualifiers.
    "other_start": ([1], "+", {"product": "thioredoxin; a=b"}),
    "reverse": ([2], "-", {"product": "hypothetical protein"}),
    "joined": ([3, 5], "+", {}),
    "joined_reverse": ([8, 6], "-", {}),
    "partial": ([9], "+", {"codon_start": 2}),
    "code_4": ([10], "+", {"transl_table": 4}),
    "pseudo": ([11], "+", {"pseudo": ""}),
    "across": ([12, 0], "+", {}),
}


def flat_file(format):
    record = SeqRecord(
        Seq(CONTIG), "NC_1.1", "NC_1", annotations={"molecule_type": "DNA", "topology": "circular"}
    )
    for name, (pieces, strand, qualifiers) in FEATURES.items():
        text = ",".join("{}..{}".format(*SPAN[piece]) for piece in pieces[:: int(f"{strand}1")])
        text = f"join({text})" if len(pieces) > 1 else "<" * (name == "partial") + text
        location = Location.fromstring(f"complement({text})" if strand == "-" else text)
        record.features.append(SeqFeature(location, "CDS", qualifiers={"locus_tag": name, **qualifiers}))
    SeqIO.write(record, file := io.StringIO(), format)
    return file.getvalue()


def gff3():
    lines = ["##gff-version 3"]
    for name, (pieces, strand, qualifiers) in FEATURES.items():
        text = "".join(
            f";{key}={str(value or 'true').replace(';', '%3B').replace('=', '%3D')}"
            for key, value in qualifiers.items()
        )
        for piece in sorted(pieces):
            columns = "NC_1.1", ".", "CDS", *SPAN[piece], ".", strand, int(name == "partial")
            lines.append("\t".join(map(str, columns)) + f"\tID=cds-{name};locus_tag={name}{text}")
    return "\n".join([*lines, "##FASTA", ">NC_1.1 a plasmid", CONTIG, ""])


ANNOTATED = {"GenBank": flat_file("genbank"), "EMBL": flat_file("embl"), "GFF3": gff3()}


@pytest.mark.parametrize("format", ANNOTATED)
def test_an_annotated_genome_gives_its_own_genes(format):
    records, taken = read(ANNOTATED[format])
    by_id = {record.id: record for record in records}
    assert list(by_id) == list(FEATURES) and format in taken
    assert {r.id: r.sequence for r in records} == dict.fromkeys(FEATURES, PROTEIN) | {
        "partial": PROTEIN[1:],
        "pseudo": "",
    }
    assert [(r.contig, r.strand) for r in records] == [
        ("NC_1.1", strand) for _, strand, _ in FEATURES.values()
    ]
    assert [record.product for record in records[:2]] == ["thioredoxin; a=b", ""]
    assert (by_id["across"].end, by_id["across"].circle) == (len(CONTIG) + 83, len(CONTIG))
    line = int(re.fullmatch(r"a pseudogene.*\(line (\d+)\)", by_id["pseudo"].note)[1])
    assert str(SPAN[11][0]) in ANNOTATED[format].split("\n")[line - 1]
    for record in (each for each in records if each.sequence):
        spans = region_spans(record, 10, 45)
        assert translate(bases_of(record, CONTIG, spans), record.code) == record.sequence[9:45]


def test_a_files_own_translation_counts_except_for_its_start():
    def first(translation):
        tag = '/locus_tag="other_start"\n'
        text = ANNOTATED["GenBank"].replace(tag, f'{tag}{" " * 21}/translation="{translation}"\n')
        return read(text)[0][0].sequence

    assert first("V" + PROTEIN[1:]) == PROTEIN
    assert first(PROTEIN.replace("C", "U")) == PROTEIN.replace("C", "U")


@pytest.mark.parametrize("format", ["genbank", "embl"])
def test_a_flat_file_may_be_copied_from_a_web_page(format):
    assert read(flat_file(format).replace("  ", "\xa0 ")) == read(flat_file(format))


def test_a_name_may_run_into_the_length_as_prokka_writes_it():
    header = f"LOCUS       NODE_1_length_9_cov_12.5{len(CONTIG)} bp   DNA linear\n"
    text = header + ANNOTATED["GenBank"][ANNOTATED["GenBank"].index("FEATURES") :]
    assert {record.contig for record in read(text)[0]} == {"NODE_1_length_9_cov_12.5"}


def test_genes_are_called_if_there_are_none_or_if_that_is_asked():
    bare = SeqRecord(Seq(GENOME[:9000]), "c1", annotations={"molecule_type": "DNA"}).format("genbank")
    assert read(bare) == read(fasta(GENOME[:9000]))
    assert {record.source for record in read(ANNOTATED["GFF3"], input_type="contigs")[0]} == {"Pyrodigal"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ANNOTATED["GenBank"][:-200], "cut short"),
        (ANNOTATED["GFF3"].partition("##FASTA")[0], "without its sequences"),
        (ANNOTATED["GFF3"].replace(">NC_1.1", ">other"), "other names"),
        (ANNOTATED["GFF3"].replace("\t84\t", "\tx\t"), "Line 2"),
        (ANNOTATED["GFF3"][:-400], "cut short"),
        ("LOCUS       c1  500 bp DNA\nCONTIG      join(c2.1:1..500)\n//\n", "has no sequence"),
        (ANNOTATED["GFF3"] * 2, "several were joined"),
        (fasta("TTAA" * 100), "no protein"),
    ],
    ids=range(8),
)
def test_a_faulty_genome_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("code", [11, 4, 2])
def test_translation_is_biopythons_for_any_bases(code):
    bases = "".join(random.Random(code).choices("ACGTRYSWKMBDHVN", [20] * 4 + [1] * 11, k=3000))
    for length in 0, 2, 3, 301, 3000, 3000:
        expected = translate(bases[: length - length % 3], code).removesuffix("*")
        assert genetic_code(code).translate(bases[:length]) == expected
