"""The types, keys and defaults that every other part shares. Nothing here imports those parts."""
