"""From a query to a context: index, rank, choose paths, pack and render."""
