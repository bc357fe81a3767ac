"""Classify Biopython records: python examples/proteins.py FASTA [MODEL]"""

import sys

from Bio import SeqIO

from classifier import classify_records, load_model

model = load_model(*sys.argv[2:])  # Without one, the installed default or the starter.
for prediction in classify_records(model, SeqIO.parse(sys.argv[1], "fasta")):
    print(prediction.row.id, prediction.row.status, prediction.row.family, sep="\t")
