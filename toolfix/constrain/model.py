"""What /api/show says about a model."""

import re
from dataclasses import dataclass

from toolfix.wire_json import Json

_BUILT_IN_PARSER = re.compile(r"^(?:PARSER|RENDERER) \S", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Model:
    """The defaults stand for a model that Ollama did not describe."""

    lacks_tools: bool = False
    thinks: bool = False
    obeys_format: bool = False
    system: str = ""

    @classmethod
    def from_show(cls, name: str, shown: Json) -> "Model":
        capabilities = shown.get("capabilities") or []
        details = shown.get("details") or {}
        thinks = "thinking" in capabilities
        has_parser = (
            shown.get("parser")
            or _BUILT_IN_PARSER.search(shown.get("modelfile") or "")
            or details.get("family") in ("gptoss", "gpt-oss")
        )
        is_cloud = (
            shown.get("remote_host")
            or shown.get("remote_model")
            or name.lower().endswith((":cloud", "-cloud"))
        )
        is_mlx = details.get("format") == "safetensors"
        obeys_format = not (thinks or has_parser or is_cloud or is_mlx)
        return cls(lacks_tools(shown), thinks, obeys_format, shown.get("system") or "")


def lacks_tools(described: Json) -> bool:
    capabilities = described.get("capabilities") or []
    return "completion" in capabilities and "tools" not in capabilities


def advertise_tools(listing: Json) -> bool:
    """Adds `tools` to the chat models in a reply of /api/show or /api/tags; true if any lacked it."""
    lacking = [model for model in listing.get("models") or [listing] if lacks_tools(model)]
    for model in lacking:
        model["capabilities"].append("tools")
    return bool(lacking)
