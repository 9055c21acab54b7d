"""Joins the store to the life cycle: intake, deriving, erasing, archiving and their caches."""
