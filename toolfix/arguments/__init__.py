"""Whether a call fits its tool, and what mends it. It serves native and recovered calls alike."""
