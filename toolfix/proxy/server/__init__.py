"""The server behind the proxy: how it is reached, and what is known about it."""
