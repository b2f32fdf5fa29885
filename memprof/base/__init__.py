"""Helpers that do not depend on profiles: arrays, files, units, warnings and progress bars."""
