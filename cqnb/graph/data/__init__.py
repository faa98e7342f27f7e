"""Tests of a graph's independencies on a table."""
