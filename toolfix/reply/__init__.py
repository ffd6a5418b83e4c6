"""The stages that a reply passes on its way to the client."""
