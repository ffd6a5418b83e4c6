"""How servers say that a template or a grammar has refused a request."""

import re
from enum import Enum, auto


class Refuser(Enum):
    TEMPLATE = auto()
    GRAMMAR = auto()


_GRAMMAR = re.compile(
    r"JSON schema (?:conversion failed|error at|is nested)|error parsing grammar|not supported by xgrammar"
    r"|failed to (?:parse|compile) (?:\w+ ){0,2}grammar|grammar error",
    re.IGNORECASE,
)
# llama-server, LM Studio and Go name their engine. vLLM and Ollama's renderers give only the complaint.
_TEMPLATE = re.compile(
    r"Jinja Exception|While executing \w+ at line \d| at row \d+, column \d|generate parser for this template"
    r"|rendering prompt with jinja|jinja2\.exceptions|TemplateError|chat template (?:error|failed)"
    r"|^template: .{0,80}executing |2 or more assistant messages|roles must alternate|No user query found"
    r"|system message must be at the beginning|system role not supported|Unexpected (?:message )?role"
    r"|roles are supported|only supports single tool-calls|Tool call ids? (?:should be|was)"
    r"|no previous assistant message with a tool call|same number of function calls and responses",
    re.IGNORECASE,
)


def refuser(error: str) -> Refuser | None:
    # A grammar's error can come inside one about the template's parser.
    if _GRAMMAR.search(error):
        return Refuser.GRAMMAR
    return Refuser.TEMPLATE if _TEMPLATE.search(error) else None
