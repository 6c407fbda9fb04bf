"""The search for a tour: which stops, in which order, on which days."""
