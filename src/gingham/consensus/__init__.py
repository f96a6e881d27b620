"""What several searches agree on: other methods, or one method on parts of the data."""
