"""Finds the model that made some vectors, to embed queries with it."""

from functools import lru_cache

from search.common.terminal import say
from search.embedding import static_model
from search.embedding.model import Model
from search.errors import TseError


@lru_cache(8)
def model_named(name: str) -> Model | None:
    """None, with one warning, if this machine lacks the model. Searches then go on without it."""
    if name == static_model.NAME:
        return static_model.static_model()
    from search.embedding.sentence_model import SentenceModel, source_of

    try:
        if (model := SentenceModel(source_of(name))).name == name:
            return model
        problem = f"the model {source_of(name)} has changed; `tse index` embeds the pages again"
    except TseError as error:
        problem = str(error)
    say(f"tse: searching without the sentence model, because {problem}")
    return None
