"""A route in words: what to know about it, and why a wish was not kept."""
