"""The step that makes a prompt fit the model's context, and what it learns from the server's answers."""
