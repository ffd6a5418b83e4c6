"""`toolfix run`: one command, behind a proxy of its own."""
