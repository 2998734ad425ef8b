"""Two populations that are each other's test."""
