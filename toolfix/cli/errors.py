class UserError(Exception):
    """Ends the command with a message that names the cause and the fix."""
