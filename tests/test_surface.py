import re
import subprocess
import sys

import pytest
from surface import PINNED, surface
from test_upkeep import RELEASED

import rootwise


def test_the_public_surface_is_the_pinned_one():
    """Additions are pinned with `python tests/surface.py`."""
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("released", sorted(RELEASED.glob("*.surface.txt")), ids=lambda path: path.name)
def test_nothing_that_was_released_is_gone(released):
    def names(path):
        lines = [re.split(r":(?: |$)", line) for line in path.read_text(encoding="utf-8").splitlines()]
        return {(owner, name) for owner, members in lines for name in ("", *members.split())}

    assert names(released) - names(PINNED) == set()


def test_every_error_derives_from_the_base():
    errors = [getattr(rootwise, name) for name in rootwise.__all__ if name.endswith("Error")]
    assert len(errors) == 5 and all(issubclass(error, rootwise.RootwiseError) for error in errors)


def test_opening_a_store_loads_no_extra(db):
    script = (
        f"import sys, rootwise.cli; rootwise.Memory({str(db)!r}).add('I am vegan.', user_id='a'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"celery", "fastapi", "matplotlib", "mcp", "psycopg", "pydantic_ai", "torch"}.isdisjoint(loaded)
