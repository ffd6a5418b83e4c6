"""Writes calls as each family's chat template does."""

import json


def j(value):
    return json.dumps(value, ensure_ascii=False)


def raw(value):
    return value if isinstance(value, str) else j(value)


def objects(calls, key="arguments"):
    return [{"name": name, key: arguments} for name, arguments in calls]


def each(template, argument=None, between="", around="{}"):
    """`template` has {name}, {index} and {arguments}, which are JSON unless `argument` writes each."""

    def render(calls):
        written = []
        for index, (name, arguments) in enumerate(calls):
            text = "".join(argument(*item) for item in arguments.items()) if argument else j(arguments)
            written.append(template.format(name=name, index=index, arguments=text))
        return around.format(between.join(written))

    return render


def python(call):
    return f"{call[0]}({', '.join(f'{key}={value!r}' for key, value in call[1].items())})"


def gemma(opener, quote, closer):
    def value(item):
        if isinstance(item, dict):
            return "{" + ",".join(f"{key}:{value(part)}" for key, part in item.items()) + "}"
        if isinstance(item, list):
            return "[" + ",".join(map(value, item)) + "]"
        return quote + item + quote if isinstance(item, str) else j(item)

    return lambda calls: "".join(
        f"{opener}call:{name}{value(arguments)}{closer}" for name, arguments in calls
    )


def dsml(tag, block):
    return each(
        f'<{tag}invoke name="{{name}}">\n{{arguments}}</{tag}invoke>\n',
        lambda k, v: (
            f'<{tag}parameter name="{k}" string="{j(isinstance(v, str))}">{raw(v)}</{tag}parameter>\n'
        ),
        around=f"<{tag}{block}>\n{{}}</{tag}{block}>",
    )


def invoke(prefix, block):
    return each(
        f'<{prefix}invoke name="{{name}}">\n{{arguments}}</{prefix}invoke>\n',
        lambda k, v: f'<{prefix}parameter name="{k}">{raw(v)}</{prefix}parameter>\n',
        around=f"<{block}>\n{{}}</{block}>",
    )


M3 = "]<]minimax[>["


def m3(key, value):
    items = (
        value.items()
        if isinstance(value, dict)
        else [("item", v) for v in value]
        if isinstance(value, list)
        else None
    )
    return f"{M3}<{key}>{raw(value) if items is None else ''.join(m3(*item) for item in items)}{M3}</{key}>"


def k3(key, value):
    kind = {str: "string", bool: "boolean", list: "array", dict: "object"}.get(type(value), "number")
    return f'<|open|>argument key="{key}" type="{kind}"<|sep|>{raw(value)}<|close|>argument<|sep|>'


def key_value(tag, between="\n"):
    """GLM's arguments, with each tag's name put into `tag`."""
    key, value = tag % "arg_key", tag % "arg_value"
    return lambda k, v: f"<{key}>{k}</{key}>{between}<{value}>{raw(v)}</{value}>{between}"


DEEPSEEK = "<｜tool▁calls▁begin｜>{}<｜tool▁calls▁end｜>"
OBJECT = '{{"name": "{name}", "arguments": {arguments}}}'

RENDERERS = {
    "json lines": each(OBJECT, between="\n"),
    "json fenced list": lambda calls: f"```json\n{json.dumps(objects(calls), indent=2)}\n```",
    "json wrapper": lambda calls: j(
        {"tool_calls": [{"function": {"name": n, "arguments": j(a)}, "type": "function"} for n, a in calls]}
    ),
    "hermes": each(f"<tool_call>\n{OBJECT}\n</tool_call>", between="\n"),
    "hermes nemotron": lambda calls: f"<TOOLCALL>{j(objects(calls))}</TOOLCALL>",
    "qwen_xml": each(
        "<tool_call>\n<function={name}>\n{arguments}</function>\n</tool_call>",
        lambda k, v: f"<parameter={k}>\n{raw(v)}\n</parameter>\n",
        "\n",
    ),
    "mistral list": lambda calls: f"[TOOL_CALLS]{j(objects(calls))}</s>",
    "mistral args": each("[TOOL_CALLS]{name}[ARGS]{arguments}"),
    "mistral ids": each("[TOOL_CALLS]{name}[CALL_ID]a1B2c3D4{index}[ARGS]{arguments}"),
    "llama tag": lambda calls: f"<|python_tag|>{'; '.join(map(j, objects(calls, 'parameters')))}<|eom_id|>",
    "llama function": each("<function={name}>{arguments}</function>"),
    "pythonic": lambda calls: f"[{', '.join(map(python, calls))}]",
    "pythonic lfm": lambda calls: f"<|tool_call_start|>[{','.join(map(python, calls))}]<|tool_call_end|>",
    "pythonic olmo": lambda calls: f"<function_calls>{'\n'.join(map(python, calls))}</function_calls>",
    "deepseek v3": each(
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```json\n{arguments}\n```<｜tool▁call▁end｜>",
        between="\n",
        around=DEEPSEEK,
    ),
    "deepseek v3.1": each(
        "<｜tool▁call▁begin｜>{name}<｜tool▁sep｜>{arguments}<｜tool▁call▁end｜>", around=DEEPSEEK
    ),
    "deepseek v3.2": dsml("｜DSML｜", "function_calls"),
    "deepseek v4": dsml("｜DSML｜", "tool_calls"),
    "deepseek v4.1": dsml("｜DSML｜ ", "calls"),
    "deepseek doubled": dsml("｜｜DSML｜｜", "tool_calls"),
    "deepseek ascii": dsml("|DSML|", "tool_calls"),
    "glm 4.6": each(
        "<tool_call>{name}\n{arguments}</tool_call>",
        key_value("%s"),
        "\n",
    ),
    "glm 4.7": each(
        "<tool_call>{name}{arguments}</tool_call>",
        key_value("%s", ""),
    ),
    "kimi k2": each(
        "<|tool_call_begin|>functions.{name}:{index}<|tool_call_argument_begin|>{arguments}<|tool_call_end|>",
        around="<|tool_calls_section_begin|>{}<|tool_calls_section_end|>",
    ),
    "kimi k3": each(
        '<|open|>call tool="{name}" index="{index}"<|sep|>{arguments}<|close|>call<|sep|>',
        k3,
        around="<|close|>response<|sep|><|open|>tools<|sep|>{}<|close|>tools<|sep|><|close|>message<|sep|>",
    ),
    "harmony channel first": each(
        "<|start|>assistant<|channel|>commentary to=functions.{name} "
        "<|constrain|>json<|message|>{arguments}<|call|>"
    ),
    "harmony recipient first": each(
        "<|start|>assistant to=functions.{name}<|channel|>commentary json<|message|>{arguments}<|call|>"
    ),
    "gemma 4": gemma("<|tool_call>", '<|"|>', "<tool_call|>"),
    "gemma function": gemma("<start_function_call>", "<escape>", "<end_function_call>"),
    "gemma tool_code": lambda calls: f"```tool_code\n{'\n'.join(map(python, calls))}\n```",
    "invoke_xml minimax": invoke("", "minimax:tool_call"),
    "invoke_xml prefixed": invoke("atem:", "atem:function_calls"),
    "minimax_m3": each(
        f'{M3}<invoke name="{{name}}">{{arguments}}{M3}</invoke>\n',
        m3,
        around=f"{M3}<tool_call>\n{{}}{M3}</tool_call>",
    ),
    "granite_phi granite": lambda calls: f"<|tool_call|>{j(objects(calls))}<|end_of_text|>",
    "granite_phi phi": each(f"<|tool_call|>{OBJECT}<|/tool_call|>", around="{}<|end|>"),
    "granite_phi functools": lambda calls: f"functools{j(objects(calls))}",
    "cohere": lambda calls: "<|START_ACTION|>{}<|END_ACTION|>".format(
        j([{"tool_call_id": str(i), "tool_name": n, "parameters": a} for i, (n, a) in enumerate(calls)])
    ),
    "apertus": lambda calls: f"<|tools_prefix|>{j([{n: a} for n, a in calls])}<|tools_suffix|>",
    "minicpm": each(
        '<function name="{name}">{arguments}</function>',
        lambda k, v: f'<param name="{k}">{raw(v)}</param>',
        "\n",
    ),
    "hermes square": each(f"[tool_call]\n{OBJECT}\n[/tool_call]", between="\n"),
    "hermes tools": each(OBJECT, between="\n", around="<tools>\n{}\n</tools>"),
    "lm_studio": each(f"[TOOL_REQUEST]\n{OBJECT}\n[END_TOOL_REQUEST]", between="\n"),
    "internlm": each(f"<|action_start|><|plugin|>\n{OBJECT}<|action_end|>", around="{}<|im_end|>"),
    "gigachat 3": each(f"<|message_sep|>\n\nfunction call<|role_sep|>\n{OBJECT}", around="{}<|message_sep|>"),
    "gigachat 3.1": each(f"<|function_call|>{OBJECT}", around="{}<|message_sep|>"),
    "solar": each(
        "<|tool_call:begin|>a1b2c3d4e{index}<|tool_call:name|>{name}<|tool_call:args|>{arguments}<|tool_call:end|>",
        around="<|begin|>assistant<|tool_calls|>{}<|calls|>",
    ),
    "inkling": each(
        '<|message_model|>{name}<|content_invoke_tool_json|>{{"name":"{name}","args":{arguments}}}<|end_message|>',
        around="{}<|content_model_end_sampling|>",
    ),
    "functionary": each(">>>{name}\n{arguments}", around="{}<|eot_id|>"),
    "glm hunyuan preview": each(
        "<tool_call>{name}<tool_sep>\n{arguments}</tool_call>\n",
        key_value("%s"),
        around="<tool_calls>\n{}</tool_calls>",
    ),
    "hunyuan 3": each(
        "<tool_call:opensource>{name}<tool_sep:opensource>\n{arguments}</tool_call:opensource>\n",
        key_value("%s:opensource"),
        around="<tool_calls:opensource>\n{}</tool_calls:opensource><｜hy_eos:opensource｜>",
    ),
    "hunyuan 4": each(
        "<tool_call:6124c78e>{name}{arguments}</tool_call:6124c78e>",
        key_value("%s:6124c78e", ""),
        around="<tool_calls:6124c78e>{}</tool_calls:6124c78e>",
    ),
    "longcat json": each(f"<longcat_tool_call>\n{OBJECT}\n</longcat_tool_call>", between="\n"),
    "longcat": each(
        "<longcat_tool_call>{name}\n{arguments}</longcat_tool_call>", key_value("longcat_%s"), "\n"
    ),
    "k2_horizon": each(
        "<ifm|tool_call>{name}\n{arguments}</ifm|tool_call>\n",
        key_value("ifm|%s"),
        around="<ifm|tool_calls>\n{}</ifm|tool_calls><|ifm|im_end|>",
    ),
    "invoke_xml step 3": each(
        '<｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="{name}">{arguments}'
        "</steptml:invoke><｜tool_call_end｜>",
        lambda k, v: f'<steptml:parameter name="{k}">{raw(v)}</steptml:parameter>',
        around="<｜tool_calls_begin｜>{}<｜tool_calls_end｜>",
    ),
    "invoke_xml muse": lambda calls: (
        "<|eom|>".join(
            f"<|start|>assistant to={call[0]}<|message|>{invoke('atem:', 'atem:function_calls')([call])}"
            for call in calls
        )
        + "<|eot|>"
    ),
    "json tool_call key": each('{{"tool_call": "{name}", "parameters": {arguments}}}', between="\n"),
    "json turn tokens": each(f"<|im_start|>assistant\n{OBJECT}<|im_end|>", between="\n"),
}

# Each of these must be the whole reply.
WHOLE_REPLY = {
    "name line": each("{name}\n{arguments}", between="\n"),
    "name line and fence": each("{name}\n```json\n{arguments}\n```", between="\n"),
    "beside the name": lambda calls: "\n".join(j({"name": name} | arguments) for name, arguments in calls),
    "before the name": lambda calls: "\n".join(j(arguments | {"tool": name}) for name, arguments in calls),
    "fenced list": lambda calls: f"```python\n[{', '.join(map(python, calls))}]\n```",
}

# Each of these must end the reply.
IMPROVISED = {
    "react": each("Action: {name}\nAction Input: {arguments}", between="\n"),
    "react bold": each("**Tool:** `{name}`\n**Arguments:**\n```json\n{arguments}\n```", between="\n\n"),
    "brackets": each("[Calling tool: {name}({arguments})]", between="\n"),
    "brackets first": each("[Tool call: {name}] {arguments}", between="\n"),
    "label": each("TOOL_CALL: {name} {arguments}", between="\n"),
    "name tag": each("<{name}>{arguments}</{name}>", between="\n"),
    "name attribute": each('<tool name="{name}">\n{arguments}\n</tool>', between="\n"),
    "two tags": each("<tool>{name}</tool>\n<args>{arguments}</args>", between="\n"),
    "elements": each("<{name}>\n{arguments}</{name}>", lambda k, v: f"<{k}>{raw(v)}</{k}>\n", "\n"),
    "stripped harmony": each("assistantcommentary to=functions.{name} json{arguments}", between="\n"),
    "stripped harmony recipient": each("to=functions.{name}commentary json{arguments}", between="\n"),
    "stripped deepseek": each("function{name}\n```json\n{arguments}\n```", between="\n"),
    "stripped kimi": each("functions.{name}:{index}{arguments}", between="\n"),
}
