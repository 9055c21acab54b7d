"""The schema, its migrations and every query: the only SQL in rootwise."""
