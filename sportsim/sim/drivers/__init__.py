"""Who moves each agent, and who chooses for the holder."""
