"""The `toolfix` command."""
