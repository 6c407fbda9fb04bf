"""The app's workflows, one folder each."""
