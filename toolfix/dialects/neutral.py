"""What every API's requests and replies are read into."""

from dataclasses import dataclass, field

from toolfix.core.message import Call
from toolfix.core.tool import Tool, ToolChoice
from toolfix.core.wire_json import Json


class BadRequest(Exception):
    """A request that Ollama would accept but that cannot be honoured."""


@dataclass(frozen=True, slots=True)
class Request:
    body: Json
    model: str
    stream: bool
    tools: list[Tool]
    other_tools: tuple[
        str, ...
    ]  # the names of those that toolfix does not handle: their native calls just pass
    choice: ToolChoice
    has_format: bool
    has_stop: bool = False
    max_tokens: int | None = None
    context_length: int | None = None
    sets_context: bool = False  # it has its own `num_ctx` or `truncate`
    withdraws_tools: bool = False  # its list of tools is empty, but its history has calls to special ones
    needs_mending: bool = (
        False  # it has content that Ollama cannot take as it is, whether or not it has tools
    )
    stored_part: str | None = None  # the field or item that stands for turns which the server should have

    @property
    def uses_tools(self) -> bool:
        return bool(self.tools) or self.withdraws_tools

    @property
    def callable_tools(self) -> list[Tool]:
        return [tool for tool in self.tools if self.choice.allows(tool.name)]


@dataclass(slots=True)
class Part:
    """Some of what the model wrote."""

    text: str = ""
    thinking: str = ""
    calls: tuple[Call, ...] = ()
    logprobs: tuple[Json, ...] = field(default=(), compare=False)  # as /api/chat gives them

    def __bool__(self) -> bool:
        return bool(self.text or self.thinking or self.calls)

    @classmethod
    def joined(cls, parts: "list[Part]") -> "Part":
        return cls(
            "".join(part.text for part in parts),
            "".join(part.thinking for part in parts),
            tuple(call for part in parts for call in part.calls),
            tuple(entry for part in parts for entry in part.logprobs),
        )


# Token counts under "input" and "output", and timings under Ollama's names.
type Usage = dict[str, int]


@dataclass(slots=True)
class Record:
    """One line or event of a streamed reply, or a whole reply."""

    raw: bytes
    data: Json
    part: Part = field(default_factory=Part)
    closing: bool = False  # it belongs to the ending, which waits until the reply is judged
    last: bool = False
    reason: str | None = None  # "stop", "length" or Ollama's own word; None if unknown
    usage: Usage | None = None
    error: str | None = None


@dataclass(slots=True)
class Ending:
    reason: str | None = None
    usage: Usage = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)  # none if they came in another API's form
