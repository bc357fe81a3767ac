"""From nucleotides to proteins: coding sequences, contigs, and genomes that are annotated already."""
