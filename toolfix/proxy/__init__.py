"""The only code that knows mitmproxy or sockets."""
