"""What keeps running between calls: the caches, the deriver and its schedulers."""
