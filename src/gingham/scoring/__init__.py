"""The model of the data, and the tests of a bicluster against its null models."""
