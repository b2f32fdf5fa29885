"""XRay logs and Intel PT traces."""
