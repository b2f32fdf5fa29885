"""The probe's side file: what the runtime does not record of a process."""
