"""The signs of a turn that would go nowhere. `toolfix_unstick=false` turns all of them off."""
