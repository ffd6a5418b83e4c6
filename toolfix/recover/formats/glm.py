"""GLM's `<tool_call>NAME<arg_key>KEY</arg_key><arg_value>value</arg_value></tool_call>`, and its kin."""

from dataclasses import replace

from toolfix.core import schemas
from toolfix.core.wire_json import Json
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.literals.failures import Unusable
from toolfix.recover.formats.elements import Elements
from toolfix.recover.formats.format import Format, Place, Reading, named

_SUFFIX = r":\w{1,32}"  # Hunyuan's, which differs with each release


def _with_form(family: Format, tag: str) -> Format:
    """`tag` spells the family's tags, with `%s` for GLM's name of each."""
    call, separator, key, kind, value = (
        tag % name for name in ("tool_call", "tool_sep", "arg_key", "arg_type", "arg_value")
    )
    head = rf"({NAME})(?:{GAP}<{separator}>)?(?={GAP}(?:<{key}>|</{call}>))"
    stated_type = rf"(?:<{kind}>[^<>]{{1,128}}</{kind}>{GAP})?"
    elements = Elements(
        call=rf"<{call}>{NAME}(?=[\s<])",
        opener=rf"<{key}>(?P<key>[^<>]{{1,128}})</{key}>{GAP}{stated_type}<{value}>",
        closer=f"</{value}>",
        end=f"(?=</{call}>)",
    )

    def read(reading: Reading, name: str) -> Parse[Json]:
        arguments = yield from elements.read(reading, name)
        if not arguments and schemas.required(reading.tools.require(name).schema):
            raise Unusable("it has no arguments")
        return arguments

    return replace(
        family,
        forms=(named(head, read, Place.WRAPPED),),
        after_name=(f"{GAP}<(?:{key}|{separator})>",),
        value_tags=(elements.value_tags,),
    )


_GLM = Format(
    "glm",
    headers=(r"<\|assistant\|>",),
    turn_ends=(r"<\|(?:observation|role_end)\|>", "</assistant>"),
    turn_starts=(r"<\|(?:observation|user|assistant)\|>",),
)
_HUNYUAN = Format(
    "hunyuan",
    wrappers=(f"<tool_calls?{_SUFFIX}>",),
    closers=(f"</tool_calls?{_SUFFIX}>",),
    headers=(f"<｜hy_Assistant(?:{_SUFFIX})?｜>",),
    turn_ends=(f"<｜hy_eos(?:{_SUFFIX})?｜>",),
    turn_starts=(f"<｜hy_User(?:{_SUFFIX})?｜>",),
    reasoning=((f"<think{_SUFFIX}>", f"</think{_SUFFIX}>"),),
    results=((f"<tool_responses?{_SUFFIX}>", f"</tool_responses?{_SUFFIX}>"),),
)
_LONGCAT = Format(
    "longcat",
    wrappers=("<longcat_tool_call>",),
    closers=("</longcat_tool_call>",),
    turn_ends=("</longcat_s>",),
    turn_starts=("<longcat_observation>",),
    reasoning=(("<longcat_think>", "</longcat_think>"),),
    results=(("<longcat_tool_response>", "</longcat_tool_response>"),),
)
_K2_HORIZON = Format(
    "k2_horizon",
    wrappers=(r"<ifm\|tool_calls?>",),
    closers=(r"</ifm\|tool_calls?>",),
    headers=(r"<\|ifm\|im_start\|>assistant",),
    turn_ends=(r"<\|ifm\|im_end\|>",),
    turn_starts=(r"<\|ifm\|im_start\|>",),
    reasoning=((r"<ifm\|think(?:_fast|_faster)?>", r"</ifm\|think(?:_fast|_faster)?>"),),
    results=((r"<\|ifm\|im_start\|>tool", r"<\|ifm\|im_end\|>"),),
)

ROWS = (
    _with_form(_GLM, "%s"),
    _with_form(_HUNYUAN, f"%s{_SUFFIX}"),
    _with_form(_LONGCAT, "longcat_%s"),
    _with_form(_K2_HORIZON, r"ifm\|%s"),
)
