from classifier.output.lookalikes import BINS, group, lacking, sketch  # noqa: F401
