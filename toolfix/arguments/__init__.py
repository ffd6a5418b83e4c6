"""Whether a call fits its tool, and what mends it. It serves native and recovered calls alike.

`toolset.py` is the way in, and `repair_steps.py` gives the order. A new repair is a row in `near_misses.py`.
"""
