"""What a table's columns and a header's fields may be called: best first, and only letters and digits."""

import re
from collections.abc import Sequence

_SPELLINGS = {
    "id": "id proteinid sequenceid seqid swissprotaccessionid entry accession proteinaccession uniprotid "
    "uniprot identifier geneid locustag query queryname member members protein gene",
    "sequence": "sequence sequences seq proteinsequence aminoacidsequence",
    "fragment": "fragment",
    "start": "start from begin domainstart",
    "end": "end to stop domainend",
    # Three ranks of column that may hold the families.
    "family": "family familyid familyaccession families nodeid",
    "pfam": "pfam pfamid pfamaccession pfams",
    "label": "label",
    "grouping": "hog orthogroup og cluster clusterid clustername representative group ko keggko cog cazy "
    "subfamily proteinfamilies class",
    # Of the family.
    "family_name": "familyname",
    "family_description": "familydescription",
    "name": "name shortname",
    "description": "description desc",
    "clan": "clan clanid clanaccession",
    "parent": "parent parentid parentfamily parentnodeid",
    # Annotations.
    "product": "product productname proteinname proteinnames",
    "gene": "gene genename genenames genesymbol preferredname",
    "organism": "organism species organismname",
    "ec": "ec ecnumber ecnumbers",
    "go": "go gos goterms goids geneontology geneontologyids",
    "interpro": "interpro interproid interproaccession",
    "interpro_name": "interproname interprodescription",
    "other": "length score evalue note notes remarks comment comments sample strain genome taxonomy function "
    "annotation",
    # These show that `family` is a taxon, and that `start` and `end` lie on a contig.
    "taxon": "phylum genus",
    "place": "contig strand scaffold chromosome",
}
_ROLES = {role: spellings.split() for role, spellings in _SPELLINGS.items()}
KNOWN = {spelling for spellings in _ROLES.values() for spelling in spellings}


def plain(title: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", title[:100]).lower()


def places(titles: Sequence[str], *roles: str) -> list[int]:
    """The columns that have any of the roles, best first."""
    names = list(map(plain, titles))
    return [names.index(spelling) for role in roles for spelling in _ROLES[role] if spelling in names]


def place(titles: Sequence[str], *roles: str) -> int | None:
    return next(iter(places(titles, *roles)), None)
