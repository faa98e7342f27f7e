"""The fast sampler, and the test of its convergence."""
