"""The page that holds the workflows' tabs."""
