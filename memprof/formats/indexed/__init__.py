"""Indexed profiles: the binary file of each version, and the HeapProfileRecords YAML."""
