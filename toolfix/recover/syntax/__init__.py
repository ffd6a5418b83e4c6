"""How text reads as a call."""
