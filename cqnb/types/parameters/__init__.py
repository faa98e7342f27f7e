"""Nodal types, the numbering of their shares, and the restrictions and priors on them."""
