"""Renderers: YAML, tables and the formats of other tools."""
