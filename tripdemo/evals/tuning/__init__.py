"""Tuning a panel and a cascade from recorded votes and labels. No model is called here."""
