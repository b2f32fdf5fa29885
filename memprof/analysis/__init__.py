"""Answers computed from the model, as plain rows and columns."""
