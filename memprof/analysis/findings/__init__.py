"""Conclusions about one profile: growth, churn, cold memory and the profile's own health."""
