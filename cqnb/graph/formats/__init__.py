"""Graphs as text, as files and as other libraries' objects. ``sources`` picks the reader."""
