"""Where rootwise keeps things when it is not told."""

from pathlib import Path


def default_store() -> Path:
    import platformdirs

    return platformdirs.user_data_path("rootwise") / "memory.db"
