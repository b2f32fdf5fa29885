"""Declarations of every binary layout that memprof reads or writes."""
