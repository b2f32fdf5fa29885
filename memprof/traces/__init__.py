"""The time side: XRay logs and Intel PT traces."""
