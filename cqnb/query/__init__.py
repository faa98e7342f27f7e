"""The query language: parsing, binding, named queries and display."""
