"""Evolution combined with learning: a genome is scored by what its life can learn."""
