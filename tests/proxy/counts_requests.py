"""An addon that turns the collector off, and answers /alive with the number of requests in memory."""

import gc

from mitmproxy import http

from toolfix.dialects.neutral import Request

gc.disable()


def requestheaders(flow):
    if flow.request.path == "/alive":
        flow.request.stream = False
        flow.response = http.Response.make(200, str(sum(type(each) is Request for each in gc.get_objects())))
