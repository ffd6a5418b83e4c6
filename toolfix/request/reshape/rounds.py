"""Pairs the calls of a history with their results."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from toolfix.core.message import Message
from toolfix.request.constrain import prompt

NO_RESULT = "(no result)"


@dataclass(slots=True)
class Round:
    """What the assistant said in a row, and all that follows until it speaks again."""

    said: list[Message] = field(default_factory=list)
    results: dict[int, Message] = field(default_factory=dict)  # by the place of the call that they answer
    rest: list[Message] = field(default_factory=list)

    @property
    def call_ids(self) -> list[str]:
        return [call_id for message in self.said if message.calls for call_id in message.call_ids]

    def messages(self) -> list[Message]:
        return [*self.said, *self.results.values(), *self.rest]

    def fill_results(self) -> None:
        for place, call_id in enumerate(self.call_ids):
            self.results.setdefault(place, Message("tool", NO_RESULT, call_ids=(call_id,)))


def rounds(history: list[Message], found: set[str]) -> list[Round]:
    """Each result follows its call, and one without a call is the user's text."""
    return [_paired(said, later, found) for said, later in _stretches(history)]


def _stretches(history: list[Message]) -> Iterator[tuple[list[Message], list[Message]]]:
    said: list[Message] = []
    later: list[Message] = []
    for message in history:
        if message.role == "assistant" and later:
            yield said, later
            said, later = [], []
        (said if message.role == "assistant" else later).append(message)
    yield said, later


def _paired(said: list[Message], later: list[Message], found: set[str]) -> Round:
    paired = Round(said)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, call_id in enumerate(paired.call_ids):
        places[call_id].append(place)
    every = deque(range(len(paired.call_ids)))
    for message in later:
        if message.role != "tool":
            paired.rest.append(message)
            continue
        # Where either side has no id, as is usual on /api/chat, the order decides.
        call_id = "".join(message.call_ids)
        waiting = (places[call_id] or places[""]) if call_id else every
        while waiting and waiting[0] in paired.results:
            waiting.popleft()
        if not waiting:
            found.add("a result without its call")
            paired.rest.append(Message("user", prompt.result(message.text), message.images))
            continue
        if paired.rest:
            found.add("a message between a call and its result")
        paired.results[waiting.popleft()] = message
    if paired.results:
        first = next(place for place, message in enumerate(said) if message.calls)
        if said[first + 1 :]:
            found.add("the assistant's message between a call and its result")
            return replace(paired, said=[*said[:first], Message.joined(said[first:])])
    return paired
