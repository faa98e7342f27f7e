"""The front: the models and fits that users hold, and their files."""

from cqnb.model.model import Model, make_model, warm

__all__ = ["Model", "make_model", "warm"]
