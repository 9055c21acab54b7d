"""RootMem's benchmark pipeline: tag, mine, generate, judge, refine, and a person's review."""
