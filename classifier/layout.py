"""The constants that a stored protein model is laid out by. Changing one changes the model format."""

LANES = 32  # The width of a vector, and of the padding before each row of a profile.
PADDING = -128
HIGHEST_SCORE = 13  # Of one column of a profile.

SEED_CLASSES = ("KQR", "E", "DN", "C", "G", "H", "IV", "LM", "FY", "W", "P", "AST")
PROTEIN_PATTERN = "1101011011"
PROFILE_PATTERN = "11010111"
DIMENSIONS = 128
FEATURES = 35  # Of a candidate, for its confidence.
