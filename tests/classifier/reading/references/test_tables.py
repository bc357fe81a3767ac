"""Which column gives what, in a lab's own tables and in other tools' results."""

import datetime
import io

import pytest

from classifier.core.references import Family, Label
from classifier.errors import InputError
from classifier.reading.choices import UnclearError
from tests.classifier.reading.references.samples import A, C, families, fasta, remarks, workbook

PROTEINS = fasta("p1", "p2", "p3")
X_X_Y = {"p1": ("x1",), "p2": ("x1",), "p3": ("y1",)}


@pytest.mark.parametrize(
    "table",
    [
        "x1\tp1\nx1\tp2\ny1\tp3\n",
        "id\tkind\np1\tx1\np2\tx1\np3\ty1\n",
        "thing;sort\np1;x1\np2;x1\np3;y1\n",
        "accession,locus,family\nq1,p1,x1\nq2,p2,x1\nq3,p3,y1\n",
        "cluster_id,member\nx1,p1\nx1,p2\ny1,p3\n",
        "family\tmembers\nx1\tp1, p2\ny1\tp3\n",
        "Orthogroup\tstrainA\tabsent\nx1\tp1, p2\tq1\ny1\tp3\t\n",
        "sA;sB;Orthogroup\np1, q1;p2;x1\nq2, q3;p3;y1\n",
        "HOG\tOG\tGene Tree Parent Clade\tsA\tsB\nx1\tOG1\tn0\tp1\tp2\ny1\tOG1\tn1\t\tp3\n",
        '"Gene","Annotation","No.","sA","sB"\n"x1","ligase","2","p1","p2"\n"y1","pump","1","","p3"\n',
        "id,family,contig,start,end\np1,x1,c,5000,5200\np2,x1,c,1,200\np3,y1,c,1,200\n",
        "id,family\nsp|p1|A_B,x1\np2.1,x1\np3,y1\n",
    ],
    ids=range(12),
)
def test_the_columns_are_found(read, table):
    assert families(read(PROTEINS, labels=table)) == families(read(PROTEINS, table)) == X_X_Y


@pytest.mark.parametrize(
    "table",
    [
        "p2\tp1\np2\tp2\np3\tp3\n",
        "p1\tp2\np2\tp2\np3\tp3\n",
        "representative,member\np2,p1\np2,p2\np3,p3\n",
        ">Cluster 0\n0\t60aa, >p1... at 98.00%\n1\t61aa, >p2... *\n>Cluster 1\n0\t62aa, >p3... *\n",
    ],
    ids=range(4),
)
def test_clusters_are_named_for_their_representatives(read, table):
    assert families(read(PROTEINS, table)) == {"p1": ("p2",), "p2": ("p2",), "p3": ("p3",)}


def test_a_representatives_id_is_not_split(read):
    assert families(read(fasta("a|1", "b|2"), "a|1\ta|1\na|1\tb|2\n"))["b|2"] == ("a|1",)


def test_a_cluster_on_each_line(read):
    found = families(read(fasta("p1", "p2", "p3", "p4"), "p2\tp1\tp3\np4\n"))
    assert found == {"p1": ("p2",), "p2": ("p2",), "p3": ("p2",), "p4": ("p4",)}


def test_a_long_line_of_members_counts_whole_wherever_it_stands(read, monkeypatch):
    monkeypatch.setattr("classifier.reading.references.tables._SAMPLE", 1)
    found = families(read(fasta(*(f"p{n}" for n in range(8))), "p0\tp1\tp2\np3\tp4\tp5\tp6\tp7\n"))
    assert found == {f"p{n}": ("p0" if n < 3 else "p3",) for n in range(8)}


def test_orthofinders_plain_list(read):
    found = families(read(PROTEINS, "OG0000000: p1 p2\nOG0000001: p3\n"))
    assert found == {"p1": ("OG0000000",), "p2": ("OG0000000",), "p3": ("OG0000001",)}


@pytest.mark.parametrize(
    ("table", "reason", "column"),
    [
        ("id,a,b\np1,u,x1\np2,v,x1\np3,w,y1\n", "No column is named", "b"),
        ("p1,u,x1\np2,v,x1\np3,w,y1\n", "No column is named", "3"),
        ("id,ko,cog\np1,u,x1\np2,v,x1\np3,w,y1\n", "Several columns", "cog"),
        ("id,family,b\np1,Vibrionaceae,x1\np2,Bacillaceae,x1\np3,Bacillaceae,y1\n", "taxa", "b"),
        ("id,species\np1,x1\np2,x1\np3,y1\n", "descriptions", "species"),
    ],
    ids=range(5),
)
def test_an_unclear_table_is_refused_with_the_choice_that_settles_it(read, table, reason, column):
    with pytest.raises(
        UnclearError, match=f"(?s)^labels: .*{reason}.*--family-column {column}  gives: x1, y1"
    ):
        read(PROTEINS, labels=table)
    assert families(read(PROTEINS, labels=table, family_column=column)) == X_X_Y


@pytest.mark.parametrize(
    "table",
    [
        "p1\tEscherichia coli\np2\tHomo sapiens\n",
        "p1\thypothetical protein\np2\tDNA ligase\n",
        "p1\t1e-30\np2\t0.25\n",
        "p1\tp2\np2\tp1\n",
        "p1\tp2\t98.5\t60\t1\t0\t1\t60\t1\t60\t1e-30\t120\np2\tp3\t98.5\t60\t1\t0\t1\t60\t1\t60\t1e-30\t120\n",
    ],
    ids=range(5),
)
def test_a_table_of_something_else_is_refused(read, table):
    with pytest.raises(UnclearError):
        read(PROTEINS, labels=table)


def test_the_layout_names_columns_and_a_preview_gets_the_choices(read):
    table = "Our title\nold,new,kind\np3,p1,x1\np1,p2,x1\np2,p3,y1\n"
    reference = read(PROTEINS, labels=table, id_column="new", family_column="Kind")
    assert families(reference) == X_X_Y
    taken = [(choice.option, choice.value) for choice in reference.origins[1].choices if choice.taken]
    assert taken == [("id_column", "new"), ("family_column", "kind")]
    with pytest.raises(UnclearError, match="--id-column old"):
        read(PROTEINS, labels=table, family_column="kind")


def test_a_column_cannot_be_named_without_a_table(read):
    with pytest.raises(InputError, match="No source has columns"):
        read(fasta("a x"), family_column="kind")


def test_letters_that_windows_saved_otherwise_are_reported(read):
    reference = read(fasta("a"), labels="id,family,product\na,x,prot\xe9ase\n".encode("cp1252"))
    assert "not saved as UTF-8: 1" in remarks(reference)[0]


def labelled(read, *cells, **layout):
    rows = "".join(f"p{number}\t{cell}\n" for number, cell in enumerate(cells))
    proteins = fasta(*(f"p{number}" for number in range(len(cells))))
    return list(families(read(proteins, labels=f"id\tfamily\n{rows}", **layout)).values())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["ko:K00001,ko:K00002"], ("K00001", "K00002")),
        (["GH5_4+CBM2"], ("GH5_4", "CBM2")),
        (["COG0001|COG0002"], ("COG0001", "COG0002")),
        (["1.1.1.1, 2.7.-.-"], ("1.1.1.1", "2.7.-.-")),
        (["trxA,dfrA", "trxA"], ("trxA", "dfrA")),
        (["my kinase + my lipase", "my kinase", "my lipase"], ("my kinase", "my lipase")),
        (["L,D-transpeptidase", "L"], None),
        (["1,4-alpha-glucan"], None),
        (["Na+/H+ antiporter"], None),
        (["NAD+"], None),
        (["kinase, putative", "kinase"], None),
        (["ABC transporter, permease", "ABC transporter", "permease", "Thioredoxin, mitochondrial"], None),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_lists_are_split_and_names_are_not(read, cells, expected):
    assert labelled(read, *cells)[0] == (expected or (cells[0],))


def test_what_may_be_a_list_or_a_name_is_refused(read):
    with pytest.raises(UnclearError, match="--family-separator ,  gives: abc, def"):
        labelled(read, "abc,def")
    assert labelled(read, "abc,def", family_separator=",") == [("abc", "def")]
    assert labelled(read, "abc,def", family_separator=";") == [("abc,def",)]


def test_a_dash_is_a_known_non_member_unless_a_tool_wrote_it(read):
    assert families(read(PROTEINS, labels="id,family\np1,x\np2,-\np3,\n")) == {"p1": ("x",), "p2": ()}
    assert families(read(PROTEINS, labels="id,KEGG_ko\np1,K00001\np2,-\n")) == {"p1": ("K00001",)}
    with pytest.raises(InputError, match="No protein can be used"):
        read(PROTEINS, labels="id,family\np1,-\n")


def test_further_columns_become_annotations(read):
    table = (
        "id,family,Protein name,EC number,GO terms,Site\n"
        'p1,x,Ligase,EC:6.5.1.1,"GO:0000001,GO:0000002",soil\np1,y,Other,NA,GO:0000003,\n'
    )
    assert dict(read(PROTEINS, labels=table).proteins[0].annotations) == {
        "product": "Ligase",
        "ec": "6.5.1.1",
        "go": "GO:0000001;GO:0000002;GO:0000003",
        "Site": "soil",
    }


@pytest.mark.parametrize(
    ("names", "product"),
    [
        ("Thioredoxin 1 (Trx-1) (Other (odd) name)", "Thioredoxin 1"),
        (
            "tRNA (guanine-N(7)-)-methyltransferase (EC 2.1.1.33) (M7G)",
            "tRNA (guanine-N(7)-)-methyltransferase",
        ),
        ("Alcohol dehydrogenase (NADP(+)) (EC 1.1.1.2)", "Alcohol dehydrogenase (NADP(+))"),
        ("Insulin [Cleaved into: Insulin B chain; Insulin A chain]", "Insulin"),
    ],
    ids=range(4),
)
def test_uniprots_names_and_terms(read, names, product):
    reference = read(
        "Entry\tSequence\tPfam\tProtein names\tGene Names\tOrganism\tGene Ontology (GO)\n"
        f"P1\t{A}\tPF00085;\t{names}\ttrxA fipA\tE. coli\tcytosol [GO:0005829]; a, b [GO:0015035]\n"
    )
    notes = {"product": product, "gene": "trxA", "organism": "E. coli", "go": "GO:0005829;GO:0015035"}
    assert dict(reference.proteins[0].annotations) == notes
    assert reference.terms == {"GO:0005829": "cytosol", "GO:0015035": "a, b"}


def test_parents_need_no_members_and_no_circle(read):
    reference = read(fasta("a x"), families="family,parent\nx,wide\nwide,widest\nother,wide\n")
    assert list(reference.families.values()) == [
        Family("x", parent="wide"),
        Family("wide", parent="widest"),
        Family("widest"),
    ]
    with pytest.raises(InputError, match="circle: y > z > y"):
        read(fasta("a x"), families="family,parent\nx,y\ny,z\nz,y\n")


def test_families_get_terms_and_their_names(read):
    reference = read(
        fasta("a PF00001"),
        "!version\nPfam:PF00001 7tm_1 > GO:membrane ; GO:0016020\nPfam:PF00002 x > GO:other ; GO:0000009\n",
        "format-version: 1.2\n\n[Term]\nid: GO:0000001\nname: first\nalt_id: GO:0000002\n",
        "ENTRY_AC\tENTRY_TYPE\tENTRY_NAME\nIPR000276\tFamily\tReceptor\n",
        families="family,name,interpro,go\nPF00001,7tm_1,IPR000276,GO:0000002\n",
    )
    assert dict(reference.families["PF00001"].annotations) == {
        "interpro": "IPR000276",
        "interpro_name": "Receptor",
        "go": "GO:0000002;GO:0016020",
    }
    assert reference.terms == {"GO:0000002": "first", "GO:0016020": "membrane"}


HEADER = ["id", "family"]


def test_every_sheet_counts_and_is_named(read):
    book = workbook(
        [["About"], ["Made by", "us"]],
        [HEADER, ["p1", "x1"], ["p2", "x1"]],
        [["p3", "y1"]],
        [["family", "name"], ["x1", "Ex"]],
        [HEADER, ["p1", "old"]],
        [["id", "length", "mass"], ["p1", 60, 7000]],
        hidden=[5],
    )
    reference = read(PROTEINS, labels=book)
    assert families(reference) == X_X_Y and reference.families["x1"].name == "Ex"
    assert [origin.file for origin in reference.origins[1:]] == [f"labels, sheet 'S{n}'" for n in (2, 3, 4)]
    assert len(remarks(reference)) == 2 and all("passed over" in line for line in remarks(reference))
    with pytest.raises(InputError, match=r"sheet 'S2': Line 2: .* a spreadsheet may have changed it"):
        read(
            PROTEINS, labels=workbook([HEADER, ["p1", "x"]], [HEADER, ["p2", datetime.datetime(2024, 9, 2)]])
        )


def test_merged_cells_label_every_row(read):
    book = workbook(
        [["Title"], ["family", "id"], ["x1", "p1"], [None, "p2"], ["y1", "p3"]], merged=["A1:B1", "A3:A4"]
    )
    assert families(read(PROTEINS, labels=book)) == X_X_Y


def test_two_versions_of_the_labels_need_a_choice_of_sheet(read):
    book = workbook([HEADER, ["p1", "old"]], [HEADER, ["p1", "new"]])
    with pytest.raises(UnclearError, match="--sheet S2"):
        read(PROTEINS, labels=book)
    assert families(read(PROTEINS, labels=book, sheet="S2")) == {"p1": ("new",)}


def test_interproscan(read):
    rows = [
        (
            "p1",
            "Pfam",
            "PF00085",
            "Thioredoxin",
            "IPR013766\tThioredoxin domain\tGO:0015035(InterPro)|GO:0000001\t-",
        ),
        ("p1", "PANTHER", "PTHR45663", "GEO12009P1", "-\t-"),
        ("p2", "Coils", "Coil", "Coil", "-\t-"),
    ]
    table = "".join(
        f"{p}\t{'a' * 32}\t60\t{a}\t{s}\t{d}\t3\t55\t1E-9\tT\t01-02-2024\t{r}\n" for p, a, s, d, r in rows
    )
    reference = read(PROTEINS, table)
    assert [protein.labels for protein in reference.proteins] == [(Label("PF00085", 3, 55),)]
    notes = (
        ("interpro", "IPR013766"),
        ("interpro_name", "Thioredoxin domain"),
        ("go", "GO:0015035;GO:0000001"),
    )
    assert reference.families == {"PF00085": Family("PF00085", "", "Thioredoxin", annotations=notes)}
    assert families(read(PROTEINS, table, family_column="panther")) == {"p1": ("PTHR45663",)}
    assert families(read(PROTEINS, table, family_column="InterPro")) == {"p1": ("IPR013766",)}


def test_eggnog_mapper(read):
    table = (
        "## emapper\n##\n#query\tseed_ortholog\tevalue\teggNOG_OGs\tPreferred_name\tEC\tKEGG_ko\tPFAMs\n"
        "p1\tb\t0\tCOG0526@1|root,COG0492@1|root,1RHUA@2|Bacteria\ttrxA\t1.8.1.9\tko:K03671\tTrx,Pyr\n"
        "p2\t1.c\t1e-9\t2C1AB@1|root\t-\t-\t-\t-\n## 2 queries scanned\n"
    )
    reference = read(PROTEINS, table)
    assert families(reference) == {"p1": ("COG0526", "COG0492"), "p2": ("2C1AB",)}
    assert reference.proteins[0].annotations[:2] == (("gene", "trxA"), ("ec", "1.8.1.9"))
    assert families(read(PROTEINS, table, family_column="KEGG_ko")) == {"p1": ("K03671",)}
    assert families(read(PROTEINS, table, family_column="PFAMs")) == {"p1": ("Trx", "Pyr")}


def test_dbcans_overview(read):
    table = "Gene ID\tEC#\tHMMER\tDIAMOND\np1\t-\tGH25(4-30)+CBM50(35-60)\tGH25\np2\t-\t-\tGH1\n"
    [protein] = read(PROTEINS, table, family_column="HMMER").proteins
    assert protein.labels == (Label("GH25", 4, 30), Label("CBM50", 35, 60))


@pytest.mark.parametrize("format", ["targets", "domains"])
@pytest.mark.parametrize("scan", [False, True])
def test_hmmers_tables(read, small_hmms, format, scan):
    from pyhmmer import easel, hmmer

    hmms = list(small_hmms.values())[:2]
    first, second = (hmm.consensus.upper() for hmm in hmms)
    sequences = {"one": first, "both": first + second, "neither": C}
    digital = [
        easel.TextSequence(name=n, sequence=s).digitize(hmms[0].alphabet) for n, s in sequences.items()
    ]
    searches = hmmer.hmmscan(digital, hmms, cpus=1) if scan else hmmer.hmmsearch(hmms, digital, cpus=1)
    table = io.BytesIO()
    for hits in searches:
        hits.write(table, format=format, header=not table.tell())
    reference = read("".join(f">{name}\n{text}\n" for name, text in sequences.items()), table.getvalue())
    found = {name: set(own) for name, own in families(reference).items()}
    assert found == {"one": {*list(small_hmms)[:1]}, "both": {*list(small_hmms)[:2]}}
    if format == "domains":
        assert max(reference.proteins[1].labels, key=lambda label: label.start).start > len(first) - 5


def test_of_hmmers_hits_weak_and_overlapped_ones_are_dropped(read):
    hits = [("GH5.hmm", "1e-20", 70, 1, 40), ("sister", "1e-9", 30, 5, 45), ("weak", "0.01", 9, 45, 60)]
    table = "".join(
        f"p1 - 60 {n} - 40 {e} {s} 0.1 1 1 {e} {e} {s} 0.1 1 40 {a} {b} {a} {b} 0.9 -\n"
        for n, e, s, a, b in hits
    )
    assert read(PROTEINS, table).proteins[0].labels == (Label("GH5", 1, 40),)
    assert families(read(PROTEINS, f"{table}# Option settings: hmmsearch --cut_ga a b\n"))["p1"] == (
        "GH5",
        "weak",
    )
