"""An addon that reports the client's socket, and then hides it as a newer mitmproxy might."""

from toolfix.proxy import private

find = private.client_socket


def hide(flow):
    socket = find(flow)
    socket.note_activity()
    print(f"found a {type(socket.writer).__name__}", flush=True)


private.client_socket = hide
