"""PersonaTree: the life cycle of leaves, patterns and claims, as functions over one user's tree."""
