"""Worlds that controllers act in, and the loop that joins the two."""
