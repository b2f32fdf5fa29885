"""Execution traces: XRay logs (`memprof.traces.xray`) and Intel PT traces (`memprof.traces.pt`)."""
