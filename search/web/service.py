"""What the page and the API share in one server process."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from starlette.requests import Request

from search.common.terminal import say
from search.errors import MissingIndexError, TseError, UsageError
from search.web.completion import Answer, Engine, Question
from search.web.options import ServerOptions
from search.web.parameters import FILTERS, PAGE_SIZE, Endpoints, Parameters
from search.web.usage_recorder import UsageRecorder


class Service:
    def __init__(self, options: ServerOptions, engine: Engine) -> None:
        self.options = options
        self.engine = engine
        self._complain = lru_cache(lambda trouble: say(f"tse: {trouble}"))  # once for each
        self.usage_recorder = UsageRecorder(options.data, options.learning, self._complain)
        self.endpoints = Endpoints(safe_by_default=options.safe_search != "off")

    def read(self, parameters: Parameters, request: Request) -> dict[str, Any]:
        values = parameters.read(request)
        if self.options.safe_search == "always":
            values["safe"] = True
        return values

    def ask(self, question: Question) -> Answer:
        """Answer, and count the search unless it only continues another."""
        answer = self.engine.answer(question)
        if not (question.typing or question.offset):
            self.usage_recorder.count_search(
                f"{question.text} {question.within}".rstrip(), answer.results.total
            )
        return answer

    def explain(self, error: TseError) -> tuple[str, int]:
        """A cause and a status for the visitor. Only the owner is told of troubles that name files."""
        if isinstance(error, UsageError):
            return str(error), 400
        if isinstance(error, MissingIndexError):
            return "there is no index yet", 503
        self._complain(str(error))
        return "the index cannot be read; the server's terminal tells why", 503

    def base_url(self, request: Request) -> str:
        return self.options.public_url or str(request.base_url)


def question_of(values: Mapping[str, Any]) -> Question:
    """From the parameters of the API, or of the page, which counts in pages instead of hits."""
    rest = dict(values)
    filters = {name: value for name in FILTERS if (value := rest.pop(name))}
    if "page" in rest:
        rest.update(limit=PAGE_SIZE, offset=(rest.pop("page") - 1) * PAGE_SIZE)
    return Question(rest.pop("q"), filters, **rest)
