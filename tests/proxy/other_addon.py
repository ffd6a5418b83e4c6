"""An addon of a user's, which does what the request's X-Do header says."""


def requestheaders(flow):
    if flow.request.headers.get("X-Do") == "stream the request":
        flow.request.stream = lambda data: data.replace(b"hunter2", b"edited")


def request(flow):
    if "edit" in flow.request.headers.get("X-Do", "") and flow.request.path == "/api/chat":
        flow.request.content = flow.request.content.replace(b"hunter2", b"edited")
        flow.request.headers["X-Edited"] = "yes"


def responseheaders(flow):
    seen = flow.metadata["seen"] = []

    def shout(data):
        seen.append(data)
        return data.replace(b"Oslo", b"OSLO")

    ways = {"stream": True, "buffer": False, "shout": shout}
    flow.response.stream = ways.get(flow.request.headers.get("X-Do"), flow.response.stream)


def response(flow):
    if flow.metadata.get("seen"):
        print(f"the stream function saw the end {flow.metadata['seen'].count(b'')} time", flush=True)
