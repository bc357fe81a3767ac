"""A job's result table as one immutable, memory-mapped file, to search, filter, sort and page.

Results are written once and then only read, so they need no database rows: scanning a column of a
million numbers is quicker than a deep OFFSET, and no index has to be kept up while workers write.
"""

from ratvec_site.jobs.table.layout import STATUSES, Term, about, label
from ratvec_site.jobs.table.merging import merge
from ratvec_site.jobs.table.query import FILTERS, SORTS, Query
from ratvec_site.jobs.table.reading import Entry, Facet, Table
from ratvec_site.jobs.table.writing import build

__all__ = ["FILTERS", "SORTS", "STATUSES", "Entry", "Facet", "Query", "Table", "Term"]
__all__ += ["about", "build", "label", "merge"]
