"""Text in, text and calls out. Nothing here knows an API."""
