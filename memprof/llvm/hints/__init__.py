"""Indexed profiles, from which clang takes its hot and cold hints."""
