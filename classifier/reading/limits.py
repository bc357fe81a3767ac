"""The stated limits on what is read. docs/inputs.md lists them for users."""

# Of one job.
MAX_SAMPLES = 10_000
MAX_UNPACKED = 20_000_000_000  # Bytes in all its archives.

# Of one sample.
MAX_RECORDS = 2_000_000
MAX_BYTES = 2_000_000_000  # After decompression.

# Of one record. Outside these it is skipped, and the job goes on.
MIN_RESIDUES = 10
MAX_RESIDUES = 100_000

# Longer parts of a header are cut.
MAX_ID = 500
MAX_DESCRIPTION = 2_000

# A record or a line is held in memory whole, so a file with a longer one is refused.
MAX_STRETCH = 20_000_000

# What a decompressor may keep of the text before. zstd's own default, and twice that of `xz -9`.
MAX_WINDOW = 1 << 27

# Lines that need reading one by one are slow, so a file with more of them is refused.
MAX_UNTIDY_LINES = 2_000_000

# Of one reference. Swiss-Prot's flat file expands to about 4 GB.
MAX_REFERENCE_PROTEINS = 5_000_000
MAX_REFERENCE_RESIDUES = 1_000_000_000
MAX_REFERENCE_BYTES = 10_000_000_000
