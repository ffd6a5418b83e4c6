"""`toolfix check`: how a model does with tools, direct and through toolfix."""
