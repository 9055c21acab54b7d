"""Benchmarks of memory systems, and the IMLogic pipeline that writes new ones."""
