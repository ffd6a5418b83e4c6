"""The /v1 APIs as other servers than Ollama speak them, such as llama-server, LM Studio and vLLM."""

from toolfix.core.wire_json import Json, typed
from toolfix.dialects.completions.completions_api import COMPLETIONS, Completions
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.messages.messages_api import Messages
from toolfix.dialects.neutral import Request
from toolfix.dialects.responses.responses_api import Responses
from toolfix.dialects.responses.responses_reply import AS_CONTENT


class _OtherServer(Dialect):
    server_is_ollama = False
    hides_errors = False


class _Completions(_OtherServer, Completions):
    thinking_key = "reasoning_content"


class _Messages(_OtherServer, Messages):
    applies_format = False  # llama-server ignores the field

    def format_fields(self, body: Json, schema: Json) -> Json:
        config: Json = typed(body, "output_config", {})
        return {"output_config": config | {"format": {"type": "json_schema", "schema": schema}}}


class _Responses(_OtherServer, Responses):
    reasoning_form = AS_CONTENT

    def format_fields(self, body: Json, schema: Json) -> Json:
        # llama-server ignores `text.format`, and takes the field of chat completions instead.
        return super().format_fields(body, schema) | COMPLETIONS.format_fields(body, schema)


OTHER_SERVERS = {dialect.path: dialect for dialect in (_Completions(), _Messages(), _Responses())}


def has_one_reply(request: Request) -> bool:
    """False for several choices, and for a reply that is fetched later. Ollama ignores both fields."""
    return request.body.get("n", 1) == 1 and not request.body.get("background")
