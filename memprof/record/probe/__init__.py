"""The probe: its C source, and how that is built."""
