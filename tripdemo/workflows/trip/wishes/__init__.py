"""The traveller's wishes: read from words and fields, verified against the data, and checked in the plan."""
