"""A simulated booking desk, whose tool calls pass through the gate."""
