"""RootMem: one unit of decision logic for each life area, and the router that activates it."""
