"""A server's reason for an error, without what it quotes of the request or the reply."""

import re

# These end in a colon too, but the reason follows them.
_LEAD_INS = ("\nError: ", "Jinja Exception: ", "JSON schema conversion failed:", "initialize samplers: ")
_QUOTATION = re.compile(r"""[{\["`:\n]|(?<!\S)'(?![\w^$-]{1,24}')""")


def reason_for_log(error: str) -> str:
    if not error.startswith("Failed to parse input"):  # the rest of that is the model's text
        for lead_in in _LEAD_INS:
            error = error.partition(lead_in)[2].lstrip() or error
    return _QUOTATION.split(error, maxsplit=1)[0].strip(" ,")
