"""Parents and clans: the wider classes that a query may be sure of where its family is in doubt."""

from typing import NamedTuple

import numpy as np

from classifier.core.ragged import expand, highest, ranks
from classifier.methods.default.searching.candidates import Candidates
from classifier.methods.default.searching.database import Database
from classifier.methods.default.searching.features import ESTIMATE, Features, against
from classifier.methods.default.searching.matches import Matches
from classifier.methods.odds import both_hold

_HOPELESS = -3  # Log-odds of being related at all.


class Wider(NamedTuple):
    """One entry for each wider class of each leading candidate, the narrowest first."""

    candidate: np.ndarray
    number: np.ndarray  # See `Hierarchy`.
    sisters: tuple[np.ndarray, np.ndarray]  # Entries, and their candidate's rivals inside their class.
    features: Features


def leading(candidates: Candidates) -> np.ndarray:
    """Marks the candidates that no rival outscores. Of equals, the first leads."""
    (one, rival), bits = candidates.rivals, candidates.standing
    beaten = (bits[rival] > bits[one]) | ((bits[rival] == bits[one]) & (rival < one))
    return np.bincount(one, beaten, len(bits)) == 0


def find_wider(database: Database, matches: Matches, candidates: Candidates, features: Features) -> Wider:
    leaders = np.flatnonzero(leading(candidates) & (features["related"] > _HOPELESS))
    owner, number = database.hierarchy.above(candidates.family[leaders])
    candidate, (one, rival) = leaders[owner], candidates.rivals
    order = np.argsort(one, kind="stable")
    entry, pair = expand(*(np.searchsorted(one[order], candidate, side=side) for side in ("left", "right")))
    rival = rival[order[pair]]
    inside = database.hierarchy.within(candidates.family[rival], number[entry])
    outside = against((entry[~inside], rival[~inside]), matches, candidates, candidate)
    bits = candidates.standing
    own = {name: figures[candidate] for name, figures in features.items()}
    own |= {f"outside_{name}": figures for name, figures in outside.items()}
    own |= {
        ESTIMATE: both_hold(own["related"], outside["ahead"]),
        "best_sister": highest(entry[inside], bits[rival[inside]], len(owner)) / bits[candidate],
        "sisters": np.log1p(np.bincount(entry, inside, len(owner))),
        "level": np.log1p(ranks(owner)),
        "is_clan": number > database.hierarchy.outsider,
    }
    return Wider(candidate, number, (entry[inside], rival[inside]), own)
