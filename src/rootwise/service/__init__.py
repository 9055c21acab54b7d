"""One use case a file. Each takes a checked request and only the parts that it needs."""
