"""Probabilities as sums and products of parameters, compiled without listing causal types."""
