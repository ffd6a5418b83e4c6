"""An addon that sees every chunk, so that toolfix cannot take its shortcut."""


def responseheaders(flow):
    flow.response.stream = lambda data: data
