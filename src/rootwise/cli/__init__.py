"""The `rootwise` command. It only translates to `Memory`."""

from rootwise.cli import demo, evaluating, hooks, imlogic, reading, serving, upkeep, writing
from rootwise.cli.app import app

__all__ = ["app", "demo", "evaluating", "hooks", "imlogic", "reading", "serving", "upkeep", "writing"]
