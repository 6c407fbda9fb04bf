"""Changes to a finished plan: typed operations, and the lines of text that become them."""
