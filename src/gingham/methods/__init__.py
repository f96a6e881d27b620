"""The search methods, a module or package each."""
