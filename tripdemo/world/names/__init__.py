"""Reading the names of places, as people type them."""
