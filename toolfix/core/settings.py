"""Every option's default."""

from dataclasses import dataclass
from typing import Literal

type FormatMode = Literal["auto", "lazy", "always", "json", "off"]
type RecoverMode = Literal["all", "marked", "strict"]


@dataclass(frozen=True, slots=True)
class Settings:
    """The options as they stood when a request arrived."""

    format: FormatMode = "auto"
    recover: RecoverMode = "all"
    hold_limit: int = 1024 * 1024
    body_limit: int = 64 * 1024 * 1024
    context: int = 64 * 1024
    retries: int = 1
    retry_timeout: int = 600
    keepalive: int = 15
    calls_with_format: bool = False
    unstick: bool = True

    @property
    def second_tries(self) -> int:
        return 0 if self.format == "off" else self.retries


DEFAULTS = Settings()
