"""The legs: how far it is from one place to another, and by which road."""
