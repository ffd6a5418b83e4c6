"""One request and its attempts, as a state machine without I/O: events go in, and actions come out."""
