"""What to see: the places that a trip could take in, and their order."""
