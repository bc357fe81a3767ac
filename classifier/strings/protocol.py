"""The public name of the paper's evaluation. It builds models, so it is written in a higher layer."""

from classifier.evaluation.protocol import paper_protocol

__all__ = ["paper_protocol"]
