"""The release of memprof."""

VERSION = "0.1.0"
