"""Choose the frame that each context is charged to: its allocation site."""
