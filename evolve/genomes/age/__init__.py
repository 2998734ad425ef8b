"""Analog genetic encoding (Mattiussi and Floreano), for circuits and for neural networks."""
