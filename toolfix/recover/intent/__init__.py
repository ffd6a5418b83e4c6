"""Whether the model meant what reads as a call."""
