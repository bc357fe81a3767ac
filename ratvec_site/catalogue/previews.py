"""What a build's files give, for the administrator to see before the build starts."""

from collections import Counter
from typing import Any

from classifier.core.references import Family, Reference
from classifier.reading.choices import UnclearError

_SHOWN = 8


def ask(error: UnclearError) -> dict[str, Any]:
    return {"unclear": error.reason, "choices": [choice._asdict() for choice in error.choices]}


def describe(reference: Reference) -> dict[str, Any]:
    sizes = Counter(family for protein in reference.proteins for family in protein.families)
    examples = {family: protein for protein in reversed(reference.proteins) for family in protein.families}
    shown = [id for id, _ in sizes.most_common(_SHOWN)] or list(reference.hmms)[:_SHOWN]
    labelled = sizes.keys() | reference.hmms.keys()
    return {
        "proteins": len(reference.proteins),
        "profiles": len(reference.hmms),
        "families": len(labelled),
        "parents": len(_with_ancestors(labelled, reference.families) - labelled),
        "lone": sum(size == 1 for size in sizes.values()),
        "choices": [choice._asdict() for origin in reference.origins for choice in origin.choices],
        "largest": [
            {
                "id": id,
                "name": family.name or family.description,
                "parent": family.parent,
                "size": sizes[id],
                "example": examples[id].id if id in examples else "",
                "product": dict(examples[id].annotations).get("product", "") if id in examples else "",
            }
            for id in shown
            for family in [reference.families.get(id, Family(id))]
        ],
    }


def _with_ancestors(ids: set[str], families: dict[str, Family]) -> set[str]:
    """The model counts them all as its families."""
    while new := {families[id].parent for id in ids if id in families} - ids - {""}:
        ids = ids | new
    return ids
