"""Bounds by regression: those of a small model of types for each row, averaged over the rows."""
