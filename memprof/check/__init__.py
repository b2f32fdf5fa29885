"""The gate for CI. Each kind of check yields verdicts; none prints or exits."""
