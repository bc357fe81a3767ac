import csv
import gzip
import io

import pytest
from Bio import SwissProt
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.core.references import Family, Label, Layout, Protein
from classifier.errors import InputError
from classifier.reading import limits
from classifier.reading.references import read_reference
from tests.classifier.reading.references.samples import A, B, C, families, remarks, workbook

UNLABELLED = f">a # 1 # 180\n{A}\n>b len=1500\n{B}\n"
PLACED = [Protein("a", A, (Label("Trx", 2, 50),)), Protein("b", B, (Label("DHFR type 1", 1001, 1400),))]


def test_the_second_word_is_the_family(read):
    reference = read(
        f">a PF00085.23\n{A}\n>b PF00186;PF00303 a protein\n{B}\n", f">c kinase\n{C}\n>d -\n{C}K"
    )
    assert families(reference) == {"a": ("PF00085",), "b": ("PF00186", "PF00303"), "c": ("kinase",), "d": ()}
    assert remarks(reference) == ["Proteins labelled '-', kept as known non-members of every family: 1 (d)."]


def test_a_description_may_follow_a_family_that_repeats(read):
    reference = read(
        "".join(f">p{n} {['kinase', 'lipase'][n % 2]} from soil\n{A}{'K' * n}\n" for n in range(8))
    )
    assert set(families(reference).values()) == {("kinase",), ("lipase",)}
    assert "families from the next (kinase, lipase)" in reference.report[0]


@pytest.mark.parametrize(
    "descriptions",
    [
        ["Thioredoxin 1 OS=Escherichia coli OX=83333", "Lipase 2 OS=Escherichia coli OX=83333"] * 5,
        ["# 205 # 945 # -1 # ID=1_1;partial=00"] * 10,
        ["hypothetical protein", "DNA ligase"] * 5,
        ["MULTISPECIES: thioredoxin [Bacteria]", "lipase [Bacillus]"] * 5,
        ["pep chromosome:GRCh38:7 gene:ENSG01"] * 10,
        ["[gene=trxA] [location=1..327]"] * 10,
        ["len=109", "len=200"],
        ["Thioredoxin 1", "Dihydrofolate reductase", "Triosephosphate isomerase"],
        ["Thioredoxin 2", "Dihydrofolate reductase", "DNA ligase"] * 9,
        ["Escherichia coli", "Bacillus subtilis"] * 9,
        ["Escherichia_coli", "Homo_sapiens"] * 9,
    ],
    ids=lambda descriptions: descriptions[0],
)
def test_descriptions_never_become_families(read, descriptions):
    with pytest.raises(InputError, match=r"(descriptions|species).*--labels"):
        read("".join(f">p{n} {text}\n{A}{'K' * n}\n" for n, text in enumerate(descriptions)))


def test_a_word_that_is_nearly_a_list_of_accessions_does_not_hang_the_reader(read):
    assert families(read(f">a {'K1' * 100}!\n{A}\n")) == {"a": ("K1" * 100 + "!",)}


def test_headers_without_labels_are_refused(read):
    with pytest.raises(InputError, match="2 with no family"):
        read(f">a\n{A}\n>b\n{B}\n")


def test_uniprot_table(read):
    reference = read(
        gzip.compress(
            "Entry\tSequence\tPfam\tProtein families\tFragment\n"
            f'P1\t{A}\tPF00017;PF00018;\t"Odd family\t\n'
            f"P2\t{B}\tPF00186;\tDHFR family\tfragment\n"
            f"P3\t{C}\t\t\t\n".encode()
        )
    )
    notes = (("Protein families", '"Odd family'),)
    assert reference.proteins == [Protein("P1", A, (Label("PF00017"), Label("PF00018")), notes)]
    assert remarks(reference) == [
        "Proteins left out as fragments: 1 (P2).",
        "Proteins left out with no family: 1 (P3).",
    ]


def flat_entry(accession, sequence, flags=""):
    blocks = " ".join(sequence[i : i + 10] for i in range(0, len(sequence), 10))
    return (
        f"ID   THIO_ECOLI              Reviewed;         {len(sequence)} AA.\nAC   {accession}; Q00001;\n"
        f"DE   RecName: Full=Thioredoxin {{ECO:0000303}};\nDE            EC=1.8.1.9;\n{flags}"
        "GN   Name=trxA {ECO:0000255|HAMAP-Rule:MF_1,\nGN   ECO:0000303}; Synonyms=fipA;\n"
        "OS   Escherichia coli\nOS   (strain K12).\nOC   Bacteria.\n"
        "DR   GO; GO:0005829; C:cytosol; IDA:EcoCyc.\n"
        "DR   Pfam; PF00085; Thioredoxin; 1.\nDR   Pfam; PF04947; Pox_VLTF3; 2.\nDR   PIR; A91519; TXEC.\n"
        f"SQ   SEQUENCE   {len(sequence)} AA;  11807 MW;  EF5933EA29668EE9 CRC64;\n     {blocks}\n//\n"
    )


def test_uniprot_flat_file_reads_as_in_biopython(read):
    text = flat_entry("P0AA25", A) + flat_entry("P00942", C)
    reference = read(text + flat_entry("P00002", A[:30], "DE   Flags: Precursor; Fragments;\n"))
    assert [(p.id, p.sequence, list(p.families)) for p in reference.proteins] == [
        (r.accessions[0], r.sequence, [link[1] for link in r.cross_references if link[0] == "Pfam"])
        for r in SwissProt.parse(io.StringIO(text))
    ]
    assert reference.families["PF04947"].name == "Pox_VLTF3"
    assert dict(reference.proteins[0].annotations) == {
        "product": "Thioredoxin",
        "gene": "trxA",
        "organism": "Escherichia coli (strain K12)",
        "ec": "1.8.1.9",
        "go": "GO:0005829",
    }
    assert reference.terms == {"GO:0005829": "cytosol"}
    with pytest.raises(InputError, match="cut short"):
        read(text[:-20])


def test_pfam_domains_with_the_clans_table(read):
    fasta = f">A0A1I4YJU4_9ENTR/160-219 A0A1I4YJU4.1 PF10417.10;1-cysPrx_C;\n{A}\n"
    assert read(fasta).proteins == [Protein("A0A1I4YJU4_9ENTR/160-219", A, (Label("PF10417", 1, 60),))]
    assert read(fasta).families == {"PF10417": Family("PF10417", "1-cysPrx_C")}
    clans = 'PF00001\t\t\t7tm_1\t"Seven" helices\nPF10417\tCL0172\tThioredoxin\tPrx_C\tC-terminal domain\n'
    expected = {"PF10417": Family("PF10417", "Prx_C", "C-terminal domain", "CL0172")}
    assert read(fasta, families=clans).families == read(fasta, clans).families == expected


def test_pfam_seed_alignments(read):
    reference = read(
        b"# STOCKHOLM 1.0\n#=GF ID   HAT\n#=GF AC   PF02184.18\n#=GF DE   HAT repeat\n#=GF AU   M\xfcller\n"
        b"#=GF CL   CL0020\n#=GS x/1-12 AC P1.1\nx/1-12   KEi..D-RAR\n"
        b"#=GR x/1-12 SS HHHHHHHHHH\n\nx/1-12   EIYER\n//\n"
        b"# STOCKHOLM 1.0\n#=GF ID   mine\ny  MKVLAAGIWE--\n//\n"
    )
    assert reference.proteins == [
        Protein("x/1-12", "KEIDRAREIYER", (Label("PF02184", 1, 12),)),
        Protein("y", "MKVLAAGIWE", (Label("mine", 1, 10),)),
    ]
    assert reference.families["PF02184"] == Family("PF02184", "HAT", "HAT repeat", "CL0020")


def test_astral_domains(read):
    reference = read(f">d1dlwa_ a.1.1.1 (A:) Protozoan hemoglobin {{Ciliate [TaxId: 5885]}}\n{A.lower()}\n")
    assert reference.proteins == [Protein("d1dlwa_", A, (Label("a.1.1.1", 1, 60),))]


def test_the_papers_two_files_are_joined_by_row(read):
    sequences = f"Sequences\n{A}\n{C}\n{A}\n"
    metadata = (
        "SwissProtAccessionID\tLongID\tProteinName\tFamilyID\tFamilyDescription\n"
        '"P1"\t"A_ECOLI"\t"The \\"first\\" one"\t"Trx"\t"Thioredoxin"\n'
        "P2\tC_YEAST\tSecond\tTIM\tIsomerase\nP1\tA_ECOLI\tFirst\tOther\tAnother\n"
    )
    for reference in read(sequences, metadata), read(metadata, sequences), read(sequences, labels=metadata):
        assert families(reference) == {"P1": ("Trx", "Other"), "P2": ("TIM",)}
        assert reference.families["TIM"].description == "Isomerase"
    with pytest.raises(InputError, match="4 sequences and 3 rows"):
        read(f"{sequences}{B}\n", metadata)


def test_a_table_may_hold_the_sequences_too(read):
    assert families(read(f"Name,Family,Sequence\n>a,Trx,{A}\n>c,TIM,{C.lower()}*\n")) == {
        "a": ("Trx",),
        "c": ("TIM",),
    }


TABLES = {
    "tabs": "id\tfamily\tstart\tend\na\tTrx\t2\t50\nb\tDHFR type 1\t1001\t1400\n",
    "semicolons, title": "Our proteins, by family;;;\n;;;\nID;FAMILY;Start;End\na;Trx;2;50\n"
    "b;DHFR type 1;1.001;1.400\n",
    "quoted": '"Protein ID","Family","From","To"\r\n"a","Trx",2,50\r\n'
    '"b","DHFR type 1","1,001","1,400"\r\n,,,\r\n',
    "padded, reordered": "end, notes, family, id, start\n50.0, , Trx , a, 2.0\n"
    "1.4E+03, , DHFR\xa0type 1, b, 1001\n",
    "pandas' index": ",id,family,start,end\n0,a,Trx,2,50\n1,b,DHFR type 1,1001,1400\n",
    "ids under Sequence": "Sequence,Pfam,Begin,Stop\na,Trx,2,50\nb,DHFR type 1,1001,1400\n",
    "no header": "a\tTrx\t2\t50\nb\tDHFR type 1\t1001\t1400\n",
    "spaces": 'id  family start end\na   Trx 2 50\nb "DHFR type 1" 1001 1400\n',
    "sep hint, comments": "sep=;\n#id;family;start;end\na;Trx;2;50\n# checked\nb;DHFR type 1;1001;1400\n",
    "joined by cat": "\ufeffid,family,start,end\na,Trx,2,50\n"
    "\ufeffid,family,start,end\nb,DHFR type 1,1001,1400\n",
    "whole headers": "id,family,start,end\n>a Thioredoxin 1,Trx,2,50\n>b,DHFR type 1,1001,1400\n",
    "Excel's Unicode text": "id\tfamily\tstart\tend\r\na\tTrx\t2\t50\r\nb\tDHFR type 1\t1001\t1400".encode(
        "utf-16"
    ),
    "workbook": workbook(
        [
            ["Labels"],
            [],
            ["Id", "Family", "Start", "End"],
            ["a", "Trx", 2, 50.0],
            ["b", "DHFR type 1", 1001, 1400],
        ],
    ),
}


@pytest.mark.parametrize("form", TABLES)
def test_labels_read_the_same_however_they_were_saved(read, form):
    reference = read(UNLABELLED, labels=TABLES[form])
    assert (reference.proteins, remarks(reference)) == (PLACED, [])


@pytest.mark.parametrize("form", ["tabs", "whole headers", "workbook"])
def test_a_table_of_labels_may_stand_among_the_references(read, form):
    assert read(UNLABELLED, TABLES[form]).proteins == PLACED


def test_labels_replace_the_headers_and_unknown_ids_are_counted(read):
    reference = read(
        f">sp|P1|A_ECOLI old\n{A}\n>b old\n{B}\n", labels="id,family\nP1,x\nP1,y;z\nq,x\nr,x\nb,NA\n"
    )
    assert families(reference) == {"sp|P1|A_ECOLI": ("x", "y", "z")}
    assert remarks(reference) == [
        "Rows of labels ignored, as their id is not in the reference: 2 (q, r).",
        "Proteins left out with no family: 1 (b).",
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,family,start,end\na,x,1,61\n", "Line 2: The family ends at 61, but a has 60"),
        ("id,family,start,end\n\na,x,0,9\n", "Line 3: The family runs from 0"),
        ("id,family,start,end\na,x,9,2\n", "start comes first"),
        ("id,family,start,end\na,x,9,\n", "'' as its end"),
        ("id,family,start,end\na,x,1.5,9\n", "'1.5' as its start"),
        ("id,family,start,end\nb,x,1.000,1400\n", "'1.000' as its start"),
        ("id,family\nq,x\n", "No id of the table.* q; .* a, b"),
        ("id,start,end\na,1,2\n", "'id' and 'family'"),
        ("one,two,three\na,x,y\n", "'id' and 'family'"),
        ("id,family,Family\na,x,y\n", "two columns"),
        ("id,family\na,kinase, putative\n", "Line 2 has more cells"),
        ('id,family\na,"x\nb,y\n', "Line 2 has a stray quotation"),
        ('id\tfamily\na\t"x\nb\ty\n', "Line 2 has a stray quotation"),
        ("id,family\na,#REF!\n", "cannot be a family"),
        ("id,family\na,prot\xe9ase\n".encode("cp1252"), "Save the file as UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel document"),
        ("", "empty"),
    ],
    ids=range(17),
)
def test_faulty_labels_are_refused_with_their_file_and_line(read, table, message):
    with pytest.raises(InputError, match=f"^labels: .*{message}"):
        read(UNLABELLED, labels=table)


def test_identical_sequences_are_merged_and_conflicts_reported(read):
    reference = read(f">a x\n{A}\n>twin x\n{A}\n>rival y\n{A.lower()}\n>a X\n{B}\n>stub x\nMKV\n")
    assert reference.proteins == [Protein("a", A, (Label("x"), Label("y"))), Protein("a", B, (Label("X"),))]
    assert remarks(reference) == [
        "Proteins left out as too short or too long: 1 (stub).",
        "Duplicate sequences, merged under the first id: 2 (twin = a, rival = a).",
        "Conflicting labels on identical sequences, all of which were kept: 1 (rival (y) = a (x)).",
        "Duplicate ids of different sequences, all of which were kept: 1 (a).",
        "Families that differ only in letter case, and were kept apart: 1 (x and X).",
    ]


def test_a_repeated_domain_keeps_each_copy_once(read):
    reference = read(UNLABELLED, labels="id,family,start,end\nb,x,1,60\nb,x,61,120\nb,x,1,60\nb,x,,\n")
    assert reference.proteins[0].labels == (Label("x", 1, 60), Label("x", 61, 120))


def test_families_get_their_names(read):
    table = 'Family;Name;Description\nx;"Two\nlines";Text\nabsent;Other;\n'
    assert read(f">a x\n{A}\n", families=table).families == {"x": Family("x", "Two lines", "Text")}
    assert "names none" in read(f">a y\n{A}\n", families=table).report[1]


def test_a_reference_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REFERENCE_RESIDUES", 100)
    with pytest.raises(InputError, match="limit"):
        read(f">a x\n{A}\n", f">c x\n{C}\n")


names = st.text("ab ,;\"'|\xe9\u03b1=", max_size=8).map(
    lambda text: " ".join(f"f{text}".replace(";", "").split())
)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    labels=st.lists(st.tuples(names, st.integers(1, 700), st.integers(701, 1500)), min_size=1, unique=True),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    order=st.permutations(range(4)),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_that_csv_writes_is_read_back(
    tmp_path_factory, labels, delimiter, quoting, order, encoding
):
    folder = tmp_path_factory.mktemp("table")
    (folder / "fasta").write_text(UNLABELLED)
    rows = [("id", "family", "start", "end"), *(("b", *label) for label in labels)]
    with (folder / "labels").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
            [row[i] for i in order] for row in rows
        )
    layout = Layout(family_separator=";")
    assert read_reference([folder / "fasta"], labels=folder / "labels", layout=layout).proteins == [
        Protein("b", B, tuple(labels))
    ]
