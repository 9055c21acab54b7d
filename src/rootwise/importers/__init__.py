"""Reads chat exports and notes, detected by their content. One module for each format."""
