"""Compare the genomes in a folder: python examples/genomes.py FOLDER MATRIX [MODEL]"""

import sys

from classifier import classify_files, load_model

folder, matrix, *model = sys.argv[1:]
job = classify_files(load_model(*model), folder)
job.write(matrix=matrix)
for sample in job.samples:
    print(sample.name, sample.taken or sample.refusal, sep="\t")
