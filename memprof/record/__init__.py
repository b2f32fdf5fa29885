"""Run a program, and record its heap."""
