"""The step that makes a prompt fit the model's context."""
