"""Doors for coding agents' hooks and for agent frameworks. Each module imports only what its own host needs."""
