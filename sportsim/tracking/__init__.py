"""Sports, readers, possession cutting and the replay store. Nothing here imports torch."""
