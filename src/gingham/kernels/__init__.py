"""The helpers that compiled code shares."""
