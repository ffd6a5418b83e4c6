"""Makes a request plainer after the model's template or grammar has refused it."""
