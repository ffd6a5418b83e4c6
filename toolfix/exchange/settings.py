from dataclasses import dataclass

from toolfix.constrain.plan import FormatMode
from toolfix.recover.scanner import HOLD_LIMIT
from toolfix.recover.walk import Mode


@dataclass(frozen=True, slots=True)
class Settings:
    """The options as they stood when a request arrived."""

    format: FormatMode = "auto"
    recover: Mode = "all"
    hold_limit: int = HOLD_LIMIT
    body_limit: int = 64 * 1024 * 1024
    retries: int = 1
    retry_timeout: int = 600
    keepalive: int = 15
