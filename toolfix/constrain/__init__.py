"""The steps that constrain a turn or correct the model, with their prompt, schema and rewritten history."""
