"""Turning the app, a builder's workflow or recorded runs into a Hugging Face Space."""
