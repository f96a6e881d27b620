"""How much a bicluster stands out from the background, in nats."""
