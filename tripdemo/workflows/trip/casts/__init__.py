"""A cast is who plays the trip's agents on one engine: rules, a hosted model or the local ones."""
