"""The regression method: each node regressed on the nodes before it."""
