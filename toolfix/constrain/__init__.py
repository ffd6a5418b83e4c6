"""When to constrain a turn, and its prompt, schema and rewritten history."""
