"""What the biclusters mean."""
