"""Finds the model that made some vectors, to embed queries with it."""

from search.embedding import static_model
from search.embedding.model import Model


def model_named(name: str) -> Model | None:
    return static_model.static_model() if name == static_model.NAME else None
