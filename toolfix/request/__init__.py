"""The steps from the client's request to the server's."""
