"""Joins the calls of a chat completion's stream. Ollama sends each whole, and other servers in fragments."""

from dataclasses import dataclass, field

from toolfix.core.message import Call
from toolfix.core.wire_json import Json, readable
from toolfix.dialects.common import read_call


@dataclass(slots=True)
class _Pieces:
    source: Json = field(default_factory=dict)
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def add(self, fragment: Json) -> None:
        name, arguments = _name_and_arguments(fragment)
        self.source = {key: value for key, value in fragment.items() if value} | self.source
        if name != self.name:  # some servers repeat it in every fragment
            self.name += name
        self.arguments.append(arguments)

    def joined(self) -> Call:
        function = {"name": self.name, "arguments": "".join(self.arguments)}
        return read_call(self.name, function["arguments"], self.source | {"function": function})


class CallFragments:
    def __init__(self) -> None:
        self._held: list[_Pieces] = []
        self._latest: dict[object, _Pieces] = {}  # by index
        self._passed_whole: dict[object, object] = {}  # each one's id, by index

    def take(self, fragments: list[Json]) -> bool:
        """Keeps a chunk's fragments. False if they are whole calls, which need not wait."""
        if not self._held and all(map(_is_whole, fragments)):
            self._passed_whole |= {fragment.get("index"): fragment.get("id") for fragment in fragments}
            return False
        for fragment in fragments:
            self._add(fragment)
        return True

    def finish(self) -> tuple[Call, ...]:
        """The fragments of several calls may alternate, so none is known to be whole before the end."""
        held, self._held, self._latest = self._held, [], {}
        return tuple(pieces.joined() for pieces in held if pieces.name or any(pieces.arguments))

    def _add(self, fragment: Json) -> None:
        index, (_, arguments) = fragment.get("index"), _name_and_arguments(fragment)
        pieces = self._latest.get(index)
        if (
            not pieces
            and index in self._passed_whole
            and not _opens_another(fragment, self._passed_whole[index])
        ):
            if arguments.strip():
                raise ValueError("a call goes on after its end")
            return
        if not pieces or (pieces.name and _opens_another(fragment, pieces.source.get("id"))):
            pieces = self._latest[index] = _Pieces()
            self._held.append(pieces)
        pieces.add(fragment)


def _name_and_arguments(fragment: Json) -> tuple[str, str]:
    function = fragment.get("function") or {}
    arguments = function.get("arguments")
    text = arguments if isinstance(arguments, str | None) else readable(arguments)
    return function.get("name") or "", text or ""


def _opens_another(fragment: Json, last_id: object) -> bool:
    """Some servers give every call the same index."""
    name, _ = _name_and_arguments(fragment)
    return bool(name) and fragment.get("id") not in (None, "", last_id)


def _is_whole(fragment: Json) -> bool:
    name, arguments = _name_and_arguments(fragment)
    return bool(name and arguments) and not read_call(name, arguments, fragment).error
