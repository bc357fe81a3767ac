"""The constants that a stored protein model is laid out by. Changing one changes the model format."""

LANES = 32  # The width of a vector, and of the padding before each row of a profile.
WIDE_LANES = 4 * LANES  # Of a vector of bytes that fills two of the widest registers.
PADDING = -128
HIGHEST_SCORE = 13  # Of one column of any profile.
PROFILE_SCORES = tuple(range(-5, 11))  # What a cluster's profile can store, in half bits.

SEED_CLASSES = ("KQR", "E", "DN", "C", "G", "H", "IV", "LM", "FY", "W", "P", "AST")
PROTEIN_PATTERNS = "1101011011", "111010011011"  # For a small reference, and for a large one.
PROFILE_PATTERN = "11010111"

# A column's sketch has two bits for each class: which of these scores, three apart, it comes nearest to.
SKETCH_CLASSES = ("A", "C", "D", "E", "FY", "G", "H", "IV", "KR", "LM", "N", "P", "Q", "ST", "W")
SKETCH_SCORES = (-4, -1, 2, 5)

DIMENSIONS = 128
VECTOR_LENGTH = 127  # Of a stored vector, which is in whole numbers.
