"""The front: the models and fits that users hold, and their files."""
