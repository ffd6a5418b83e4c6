"""A mitmproxy script that only streams replies: the baseline for toolfix's overhead."""


def responseheaders(flow):
    flow.response.stream = True
