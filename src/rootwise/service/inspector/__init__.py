"""The read-only views that only the inspector's page asks for."""
