"""The record of what happened to a request. It only listens: nothing that the client gets depends on it."""
