"""The `toolfix` command."""


class UserError(Exception):
    """Ends the command with a message that names the cause and the fix."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code
