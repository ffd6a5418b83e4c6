"""The step that constrains a turn, with its prompt, grammar and rewritten history."""
