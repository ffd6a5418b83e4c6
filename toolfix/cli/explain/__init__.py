"""`toolfix explain`: what is recovered from a model's text or a saved flow, or why the text stays text."""
