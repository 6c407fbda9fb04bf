"""The REST routes that every workflow shares."""
