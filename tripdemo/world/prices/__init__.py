"""What things cost, and the cars for hire."""
