"""The families that need no reader of their own, one row each."""

from toolfix.literals.cursor import GAP, NAME
from toolfix.recover.formats.elements import Elements, on_its_own_lines
from toolfix.recover.formats.format import Format, Place, json_after

_TAG = r"(?i:tool_calls?|function_call|toolcall)>"
_TOOL_RESULT = r"(?i:(?:tool|function|search)[_-]?(?:response|result|output)s?)"
_REASONING_TAGS = ("think", "thinking", "thought", "reasoning")
_FUNCTION = rf'<function="?({NAME})"?>'
_QWEN_ARGUMENTS = Elements(
    call=_FUNCTION,
    opener=r'<parameter="?(?P<key>[^<>"\n]{1,128})"?>',
    closer="</parameter>",
    end="</function>",
    decode=lambda _, text: on_its_own_lines(text),
)
_PARAM = r"""<param name=["'](?P<key>[^<>"'\n]{1,128})["']>"""
_MINICPM_ARGUMENTS = Elements(
    call=rf"""<function name=["']({NAME})["']>""",
    opener=_PARAM,
    closer="</param>",
    end="</function>",
    has_cdata=True,
)
_MISTRAL_HEAD = rf"({NAME}){GAP}(?:\[CALL_ID\][\w-]{{0,64}}{GAP})?(?:\[ARGS\]|(?=\{{))"

ROWS = (
    # Hermes, Qwen and many others: `<tool_call>` around JSON.
    Format(
        "hermes",
        wrappers=(f"<{_TAG}", r"\[(?i:tool_call)\]"),
        shared_wrappers=("<tools>",),
        closers=(f"</{_TAG}", r"\[/(?i:tool_call)\]", "</tools>"),
        turn_ends=(r"<\|(?:im_end|endoftext)\|>",),
        turn_starts=(r"<\|im_start\|>",),
        reasoning=(
            *((f"<(?i:{tag})>", f"</(?i:{tag})>") for tag in _REASONING_TAGS),
            (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
        ),
        results=(
            (f"<{_TOOL_RESULT}[ >]", f"</{_TOOL_RESULT}>"),
            (rf"\[{_TOOL_RESULT}\]", rf"\[/{_TOOL_RESULT}\]"),
            *((f"<{tag}>", f"</{tag}>") for tag in ("observation", "result", "output")),
            (rf"<\|{_TOOL_RESULT}\|>", rf"<\|(?:/{_TOOL_RESULT}|end)\|>"),
            (r"<\|im_start\|>tool", r"<\|im_end\|>"),
        ),
    ),
    # Qwen3-Coder, Nemotron, Seed: `<function=NAME><parameter=KEY>value</parameter></function>`.
    Format(
        "qwen_xml",
        wrappers=("<seed:tool_call>",),
        forms=(_QWEN_ARGUMENTS.form(followed_by="<"),),
        closers=("</seed:tool_call>",),
        turn_ends=("<seed:eos>",),
        turn_starts=("<seed:bos>",),
        reasoning=(("<seed:think>", "</seed:think>"),),
        value_tags=(_QWEN_ARGUMENTS.value_tags,),
    ),
    # Mistral: `[TOOL_CALLS]` before a JSON list, or before `NAME[CALL_ID]ID[ARGS]{...}`.
    Format(
        "mistral",
        wrappers=(r"\[TOOL_CALLS\]",),
        forms=(json_after(_MISTRAL_HEAD, Place.WRAPPED),),
        after_name=(r"\[(?:ARGS|CALL_ID)\]",),
        closers=(r"\[/TOOL_CALLS\]",),
        turn_ends=("</s>",),
        turn_starts=(r"\[INST\]",),
        reasoning=((r"\[THINK\]", r"\[/THINK\]"),),
        results=((r"\[TOOL_RESULTS?\]", r"\[/TOOL_RESULTS?\]"),),
    ),
    # Llama 3 and 4: `<|python_tag|>` before JSON or Python, and `<function=NAME>{...}</function>`.
    Format(
        "llama",
        wrappers=(r"<\|python_(?:tag|start)\|>",),
        forms=(json_after(_FUNCTION, start=_FUNCTION + GAP + r"\{"),),
        closers=("</function>", r"<\|python_end\|>"),
        turn_ends=(r"<\|(?:eo[mt](?:_id)?|end_of_text)\|>",),
        turn_starts=(r"<\|(?:start_header_id|header_start)\|>",),
    ),
    # Granite 3 and Phi-4: `<|tool_call|>` or `functools` before JSON. Granite 4 writes Hermes.
    Format(
        "granite_phi",
        wrappers=(r"<\|tool_calls?\|>", rf"\bfunctools(?=\[{GAP}\{{)"),
        closers=(r"<\|/tool_calls?\|>",),
        turn_starts=(r"<\|(?:start_of_role|tool)\|>",),
    ),
    # Command R7B and Command A: `<|START_ACTION|>` around a JSON list with `tool_name` and `parameters`.
    Format(
        "cohere",
        wrappers=(r"<\|START_ACTION\|>",),
        closers=(r"<\|END_ACTION\|>",),
        turn_ends=(r"<\|END_OF_TURN_TOKEN\|>",),
        turn_starts=(r"<\|START_OF_TURN_TOKEN\|>",),
        reasoning=((r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),),
        results=((r"<\|START_TOOL_RESULT\|>", r"<\|END_TOOL_RESULT\|>"),),
    ),
    # Apertus: `<|tools_prefix|>` around a JSON list of objects, each with a tool's name as its only key.
    Format(
        "apertus",
        wrappers=(r"<\|tools_prefix\|>",),
        closers=(r"<\|tools_suffix\|>",),
        turn_ends=(r"<\|assistant_end\|>",),
        turn_starts=(r"<\|user_start\|>",),
        reasoning=((r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),),
        ends_reasoning=(r"<\|tools_prefix\|>",),
    ),
    # MiniCPM 5: `<function name="NAME"><param name="KEY">value</param></function>`.
    Format(
        "minicpm",
        forms=(_MINICPM_ARGUMENTS.form(followed_by=f"{_PARAM}|</function>"),),
        turn_ends=("<tool_sep>",),
        value_tags=(_MINICPM_ARGUMENTS.value_tags,),
    ),
)
