import subprocess
import sys

from surface import PINNED, surface

import rootwise


def test_the_public_surface_is_the_pinned_one():
    """Additions are pinned with `python tests/surface.py`. Nothing that was released may leave the file."""
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


def test_every_error_derives_from_the_base():
    errors = [getattr(rootwise, name) for name in rootwise.__all__ if name.endswith("Error")]
    assert len(errors) == 5 and all(issubclass(error, rootwise.RootwiseError) for error in errors)


def test_opening_a_store_loads_no_extra(db):
    script = (
        f"import sys, rootwise.cli; rootwise.Memory({str(db)!r}).add('I am vegan.', user_id='a'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"celery", "fastapi", "matplotlib", "mcp", "psycopg", "pydantic_ai", "torch"}.isdisjoint(loaded)
