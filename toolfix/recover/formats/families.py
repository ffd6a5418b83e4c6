"""The families that need no reader of their own, one row each."""

from dataclasses import replace

from toolfix.literals.cursor import GAP, NAME
from toolfix.recover.formats import plain_json
from toolfix.recover.formats.elements import Elements, on_its_own_lines
from toolfix.recover.formats.format import Format, Place, json_after

_TAG = r"(?i:tool\\?_calls?|function\\?_call|toolcall)>"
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
_HARMONY_START = r"<\|start\|>assistant"
_CHANNEL = r"<\|channel\|>[a-z]{1,16}"
_RECIPIENT = rf"to=(?:functions\.)?(?P<name>{NAME})"
_HARMONY_BODY = r"\s?(?:<\|constrain\|>)? ?(?:json|code)? ?<\|message\|>"
_CHANNEL_FIRST = rf"(?:{_HARMONY_START})?{_CHANNEL} {_RECIPIENT}(?:{_CHANNEL}){{0,2}}{_HARMONY_BODY}"
_RECIPIENT_FIRST = rf"{_RECIPIENT} ?(?:{_CHANNEL}){{1,2}}{_HARMONY_BODY}"
_INKLING_CALL = r"<\|content_invoke_tool_json\|>"
_INKLING_TEXT_END = r"(?:(?:<\|content_text\|>)?<\|end_message\|>)?"
# The end of an arrow, or of an HTML tag with attributes, is not held.
_FUNCTIONARY_HEAD = rf'>(?<![-=/"]>)>>({NAME})\r?\n(?=\{{{GAP}["}}])'
_MISTRAL_HEAD = rf"({NAME}){GAP}(?:\[CALL_ID\][\w-]{{0,64}}{GAP})?(?:\[ARGS\]|(?=\{{))"

ROWS = (
    # Hermes, Qwen and many others: `<tool_call>` around JSON.
    Format(
        "hermes",
        wrappers=(f"<{_TAG}", r"\[(?i:tool_call)\]"),
        shared_wrappers=("<tools>",),
        closers=(f"</{_TAG}", r"\[/(?i:tool_call)\]", "</tools>"),
        headers=(
            r"<\|im_start\|> ?assistant(?:<\|im_sep\|>|(?=[\s{\[`]|<[^|]))",
            r"<\|im_start\|>(?:tool|function)_call",
            rf"<\|im_start\|>(?={GAP}[{{\[<`]|{NAME}\n\{{)",
            rf"(?i:assistant):?(?=\r?\n|{GAP}[{{\[<`])",  # the role's word, without its tokens
        ),
        turn_ends=(r"<\|(?:im_end|endoftext)\|>", "<(?:end_of_sentence|SPECIAL_12|sep)>"),
        turn_starts=(r"<\|im_start\|>",),
        reasoning=(
            *((f"<(?i:{tag})>", f"</(?i:{tag})>") for tag in _REASONING_TAGS),
            (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
        ),
        results=(
            (f"<{_TOOL_RESULT}[ >]", f"</{_TOOL_RESULT}>"),
            (rf"\[{_TOOL_RESULT}\]", rf"\[(?:/|END_){_TOOL_RESULT}\]"),
            *((f"<{tag}>", f"</{tag}>") for tag in ("observation", "result", "output")),
            (rf"<\|{_TOOL_RESULT}\|>", rf"<\|(?:/{_TOOL_RESULT}|end)\|>"),
            (r"<\|im_start\|>(?:tool|environment)(?=[^_]|_r)", r"<\|im_end\|>"),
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
        wrappers=(r"\[TOOL\\?_CALLS\]",),
        forms=(json_after(_MISTRAL_HEAD, Place.WRAPPED),),
        after_name=(r"\[(?:ARGS|CALL_ID)\]",),
        closers=(r"\[/TOOL_CALLS\]",),
        headers=(rf"<s>(?={GAP}[{{\[<`])",),
        turn_ends=("</s>",),
        turn_starts=(r"\[INST\]",),
        reasoning=((r"\[THINK\]", r"\[/THINK\]"),),
        results=((r"\[TOOL_RESULTS?\]", r"\[/TOOL_RESULTS?\]"),),
    ),
    # Llama 3 and 4: `<|python_tag|>` before JSON or Python, and `<function=NAME>{...}</function>`.
    Format(
        "llama",
        wrappers=(r"<\|python_(?:tag|start)\|>",),
        forms=(json_after(_FUNCTION, then=r"\{"),),
        closers=("</function>", r"<\|python_end\|>"),
        headers=(r"<\|(?:start_header_id|header_start)\|>assistant<\|(?:end_header_id|header_end)\|>",),
        turn_ends=(r"<\|(?:eo[mt](?:_id)?|end_of_text)\|>",),
        turn_starts=(r"<\|(?:start_header_id|header_start)\|>",),
    ),
    # Granite 3 and Phi-4: `<|tool_call|>` or `functools` before JSON. Granite 4 writes Hermes.
    Format(
        "granite_phi",
        wrappers=(r"<\|tool_calls?\|>", rf"\bfunctools(?=\[{GAP}\{{)"),
        closers=(r"<\|/tool_calls?\|>",),
        headers=(r"<\|start_of_role\|>assistant<\|end_of_role\|>",),
        turn_starts=(r"<\|(?:start_of_role|tool)\|>",),
    ),
    # Command R7B and Command A: `<|START_ACTION|>` around a JSON list with `tool_name` and `parameters`.
    Format(
        "cohere",
        wrappers=(r"<\|START_ACTION\|>",),
        closers=(r"<\|END_ACTION\|>",),
        headers=(r"<\|START_OF_TURN_TOKEN\|><\|CHATBOT_TOKEN\|>",),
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
    # gpt-oss: a message whose header names a recipient, before or after the channel.
    Format(
        "harmony",
        forms=(
            json_after(f"{_CHANNEL_FIRST}|{_HARMONY_START} {_RECIPIENT_FIRST}"),
            # The prompt ends with the first header's `<|start|>assistant`.
            json_after(_RECIPIENT_FIRST, Place.LEADING),
        ),
        closers=(r"<\|call\|>",),
        turn_ends=(r"<\|(?:end|return)\|>",),
        turn_starts=(r"<\|start\|>(?:functions\.|tool|user|assistant<\|channel\|>final)",),
        reasoning=((rf"(?:{_HARMONY_START})?<\|channel\|>(?:analysis|thought)<\|message\|>", r"<\|end\|>"),),
        answer_headers=(rf"(?:{_HARMONY_START})?<\|channel\|>final<\|message\|>",),
    ),
    # LM Studio teaches this to models that have no form of their own.
    Format("lm_studio", wrappers=(r"\[TOOL\\?_REQUEST\]",), closers=(r"\[END\\?_TOOL\\?_REQUEST\]",)),
    # InternLM 2 and Intern-S1.
    Format("internlm", wrappers=(r"<\|action_start\|>\s?<\|plugin\|>",), closers=(r"<\|action_end\|>",)),
    # GigaChat 3 makes a call as a message of its own role, and 3.1 after one token.
    Format(
        "gigachat",
        wrappers=(
            rf"(?:<\|message_sep\|>{GAP}|(?<![^\n]))function call<\|role_sep\|>",
            r"<\|function_call\|>",
        ),
        headers=(r"assistant<\|role_sep\|>",),
        turn_ends=(r"<\|message_sep\|>",),
        turn_starts=(r"(?:user|function result)<\|role_sep\|>",),
    ),
    # Solar Open: an id, a name and JSON, each after its token.
    Format(
        "solar",
        wrappers=(r"<\|begin\|>assistant<\|tool_calls\|>",),
        forms=(
            json_after(
                rf"<\|tool_call:begin\|>[\w-]{{0,64}}<\|tool_call:name\|>({NAME})<\|tool_call:args\|>"
            ),
        ),
        closers=(r"<\|tool_call:end\|>",),
        turn_ends=(r"<\|calls\|>",),
        turn_starts=(r"<\|begin\|>(?:tool|user)",),
        reasoning_messages=((r"(?:<\|begin\|>assistant)?<\|think\|>", r"<\|end\|>"),),
        results=((r"<\|tool_response:begin\|>", r"<\|tool_response:end\|>"),),
    ),
    # Inkling: the tool's name, a token, and a whole JSON call. The prompt holds the first header.
    Format(
        "inkling",
        wrappers=(rf"(?:{_INKLING_TEXT_END}<\|message_model\|>(?:{NAME})?)?{_INKLING_CALL}",),
        forms=(plain_json.after(NAME + _INKLING_CALL),),
        after_name=(_INKLING_CALL,),
        closers=(r"<\|end_message\|>",),
        turn_ends=(r"<\|content_model_end_sampling\|>",),
        turn_starts=(r"<\|message_(?:tool|user)\|>",),
        reasoning_messages=((r"(?:<\|message_model\|>)?<\|content_thinking\|>", r"<\|end_message\|>"),),
    ),
    # Functionary 3.2: `>>>NAME` and a line of JSON. Python's prompt has the same mark.
    Format("functionary", forms=(replace(json_after(_FUNCTIONARY_HEAD), shared=True),)),
)
