"""What is where: the gazetteer, the guide and the shape of the land."""
