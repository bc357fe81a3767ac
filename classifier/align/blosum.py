"""BLOSUM62, as scores and as the chances of one residue replacing another."""

import numpy as np
from Bio.Align import substitution_matrices

from classifier.core.sequences import AMINO_ACIDS, BACKGROUND, UNKNOWN

_TABLE = substitution_matrices.load("BLOSUM62")
BLOSUM62 = np.array([[_TABLE[a][b] for b in AMINO_ACIDS + "X"] for a in AMINO_ACIDS + "X"], np.int8)

_UNGAPPED_LAMBDA = 0.3176
_ODDS = BACKGROUND * np.exp(_UNGAPPED_LAMBDA * BLOSUM62[:UNKNOWN, :UNKNOWN])
REPLACEMENT = _ODDS / _ODDS.sum(axis=1, keepdims=True)
"""Row a: the residues that relatives have where a protein has residue a."""
