"""A mitmproxy script that answers /tasks with the number of asyncio tasks."""

import asyncio

from mitmproxy import http


def requestheaders(flow):
    if flow.request.path == "/tasks":
        flow.response = http.Response.make(200, str(len(asyncio.all_tasks())))
