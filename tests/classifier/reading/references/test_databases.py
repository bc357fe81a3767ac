"""Public databases' headers, in their publishers' layouts, and patterns of one's own."""

import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

from classifier.core.references import Family, Label
from classifier.errors import InputError
from classifier.reading.choices import UnclearError
from tests.classifier.reading.references.samples import A, C, families, fasta, remarks

TEM = "WP_000027057.1|1|1|blaTEM-1|blaTEM|hydrolase|2|BETA-LACTAM|BETA-LACTAM|class_A_beta-lactamase_TEM-1"
PLC = (
    "VFG037176(gb|WP_001081735) (plc1) phospholipase C [Phospholipase C (VF0470) - Exotoxin (VFC0235)] "
    "[Acinetobacter baumannii ACICU]"
)


@pytest.mark.parametrize(
    ("header", "name", "expected", "notes"),
    [
        (TEM, "WP_000027057.1", ["blaTEM"], {"gene": "blaTEM-1", "product": "class A beta-lactamase TEM-1"}),
        (f"0|{TEM}", "WP_000027057.1", ["blaTEM"], {"class": "BETA-LACTAM"}),
        ("W.1|NG_1.1|1|1|sul1|sul|Sul_1 NG_1.1:101-961", "W.1", ["sul"], {"product": "Sul 1"}),
        (
            "gb|AAC44793.1|ARO:3002524|AAC(2')-Ib [P. stuartii]",
            "AAC44793.1",
            ["AAC(2')-Ib"],
            {"aro": "ARO:3002524"},
        ),
        ("gb|GQ1.1|+|132-1023|ARO:1|Erm A [some one]", "GQ1.1", ["Erm A"], {"organism": "some one"}),
        (PLC, "VFG037176", ["plc1"], {"product": "phospholipase C", "category": "Exotoxin", "vf": "VF0470"}),
        (
            "VFG1 (a/b) toxin [2Fe-2S] [TTSS (SPI-2) (VF0036)] [S. x]",
            "VFG1",
            ["a/b"],
            {"factor": "TTSS (SPI-2)"},
        ),
        ("QPV83021.1|CBM35|GH5_41|3.2.1.4|", "QPV83021.1", ["CBM35", "GH5_41"], {"ec": "3.2.1.4"}),
        ("CBM50|CBM50|GH0|1547596|Mycmet1.aa.fasta", "1547596|Mycmet1.aa.fasta", ["CBM50"], {}),
        ("gnl|TC-DB|P1 |1.C.123.1.8 Pore OS=Mus musculus GN=p", "P1", ["1.C.123.1.8"], {"product": "Pore"}),
        (
            "YP_1.1 2.1.1.48~~~ermC_2~~~methylase~~~COG1234",
            "YP_1.1",
            ["ermC"],
            {"ec": "2.1.1.48", "gene": "ermC"},
        ),
        ("YP_2.1 ~~~traB~~~transfer protein TraB", "YP_2.1", ["traB"], {"product": "transfer protein TraB"}),
        ("resfinder~~~sul1_2~~~U12338~~~Sulfa sul1", "sul1_2_U12338", ["sul1"], {"resistance": "Sulfa"}),
        ("aph(3'')-Ic_1_DQ336355", "aph(3'')-Ic_1_DQ336355", ["aph(3'')-Ic"], {"accession": "DQ336355"}),
        ("astA:4:AB042002", "astA:4:AB042002", ["astA"], {}),
        ("gb|A.1|ARO:1|TEM-1 mine", "gb|A.1|ARO:1|TEM-1", ["mine"], {}),
        (
            "sp|P1|A_ECOLI PF00085 Trx 1 OS=E. coli OX=1 GN=trxA PE=1 SV=2",
            "sp|P1|A_ECOLI",
            ["PF00085"],
            {"gene": "trxA"},
        ),
    ],
    ids=range(17),
)
def test_headers(read, header, name, expected, notes):
    [protein] = read(fasta(header)).proteins
    assert (protein.id, list(protein.families)) == (name, expected)
    assert notes.items() <= dict(protein.annotations).items()


def test_amrfinderplus_with_its_hierarchy(read):
    table = (
        "#node_id\tparent_node_id\tgene_symbol\thmm_tc1\tclass\tfamily_name\n"
        "ALL\t\t-\t0\t\t\nbla-A\tALL\tbla\t0\tBETA-LACTAM\tclass A\nblaTEM\tbla-A\tblaTEM\t5\t\tTEM family\n"
        "other\tALL\t-\t0\t\t\n"
    )
    proteins = fasta(TEM, "WP_2.1|1|1|gyrA|gyrA|mutation|2|||DNA_gyrase", TEM.replace("WP_0", "WP_9"))
    for reference in read(proteins, table), read(proteins, families=table):
        assert {family.id: family.parent for family in reference.families.values()} == {
            "blaTEM": "bla-A",
            "bla-A": "ALL",
            "ALL": "",
        }
        assert reference.families["blaTEM"].annotations == (("gene", "blaTEM"), ("product", "TEM family"))
        assert "susceptible wild types" in remarks(reference)[0] and len(reference.proteins) == 2


def test_card_with_its_index(read):
    index = (
        "ARO Accession\tCVTERM ID\tARO Name\tProtein Accession\tAMR Gene Family\tDrug Class\n"
        "ARO:1\t7\tTEM-1\tA.1\tTEM beta-lactamase\tpenam;monobactam\nARO:2\t8\tacrB\tB.1\tRND pump;Other\t\n"
    )
    proteins = fasta("gb|A.1|ARO:1|TEM-1 [E. coli]", "gb|B.1|ARO:2|acrB [E. coli]")
    assert families(read(proteins, index)) == {"A.1": ("TEM beta-lactamase",), "B.1": ("RND pump", "Other")}
    assert families(read(proteins, index, family_column="drug class")) == {"A.1": ("penam", "monobactam")}


def test_nested_codes_get_their_parents(read):
    assert read(fasta("A.1|GH5_4")).families == {"GH5_4": Family("GH5_4", parent="GH5"), "GH5": Family("GH5")}
    assert list(read(fasta("mcr-1.2_1_KX236309")).families) == ["mcr-1.2", "mcr-1", "mcr"]
    assert list(read(fasta("gnl|TC-DB|P1|1.A.2.3.4 x")).families) == ["1.A.2.3.4", "1.A.2.3", "1.A.2"]


def test_another_field_may_be_the_family(read):
    assert families(read(fasta(PLC), family_column="vf")) == {"VFG037176": ("VF0470",)}
    with pytest.raises(UnclearError, match="--family-column category  gives: Exotoxin"):
        read(fasta(PLC), family_column="kind")
    with pytest.raises(UnclearError, match=r"(?s)no 'gene'.*--family-column product"):
        read(fasta("a ~~~~~~helicase", "b ~~~~~~ligase"))


def gene(protein):
    codons = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}
    return "GTG" + "".join(map(codons.get, protein[1:])) + "TAA"


def test_genes_are_translated(read):
    reference = read(
        f">trx_1_AB000001\n{gene(A).lower()}\n\n>tpi_1_AB000002\n{reverse_complement(gene(C))}\n"
        f">operon_1_AB000003\n{gene(A) + 'A' + gene(C) + 'A' + gene(A)}\n"
    )
    assert [(p.sequence, p.families) for p in reference.proteins] == [(A, ("trx",)), (C, ("tpi",))]
    assert remarks(reference) == ["Proteins left out as no single coding sequence: 1 (operon_1_AB000003)."]
    with pytest.raises(InputError, match="no whole coding sequences"):
        read(">a tRNA\nGGCUAUAGCUCAGCUGGGAGAGCGCUUGCAUGGCAUGCAAGAGG\n")


def test_locus_tags_are_not_taken_for_resfinders_ids(read):
    with pytest.raises(InputError, match="no family"):
        read(fasta("MAG_1_00010", "MAG_1_00020"))


@pytest.mark.parametrize(
    "headers",
    [
        ["a|x|kinase|1", "b|y|kinase|2", "c|z|lipase|3"],
        ["a len=5 group=kinase", "b len=6 group=kinase", "c len=7 group=lipase"],
        ["a:kinase some protein", "b:kinase other protein", "c:lipase third protein"],
    ],
    ids=range(3),
)
def test_a_refusal_offers_the_pattern_that_works(read, headers):
    with pytest.raises(UnclearError, match="--header-pattern") as refusal:
        read(fasta(*headers))
    best = refusal.value.choices[0]
    assert best.samples == ("kinase", "lipase")
    reference = read(fasta(*headers), **{best.option: best.value})
    assert list(families(reference).values()) == [("kinase",), ("kinase",), ("lipase",)]


def test_a_patterns_other_groups_are_coordinates_and_annotations(read):
    pattern = r"^>(?P<id>\w+)/(?P<start>\d+)-(?P<end>\d+) (?P<site>\w+) (?P<family>.+)"
    reference = read(fasta("a/2-50 soil my kinase", "other"), header_pattern=pattern)
    assert reference.proteins == [("a", A, (Label("my kinase", 2, 50),), (("site", "soil"),))]
    assert remarks(reference) == ["Proteins left out as their header does not fit the pattern: 1 (other)."]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(", "no regular expression"),
        (r"(\w+)", "no named group"),
        ("(?P<family>Q)", "fits no header"),
        ("(?P<id>a)", "no field called 'family'"),
    ],
)
def test_a_faulty_pattern_is_refused(read, pattern, message):
    with pytest.raises(InputError, match=message):
        read(fasta("a x"), header_pattern=pattern)
