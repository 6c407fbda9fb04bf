"""A short story, drafted by a writer and edited until a panel of critics is content."""
