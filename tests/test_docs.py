"""The README and the docs: their examples run, their links resolve, and they cover the whole surface."""

import re
import shlex
from pathlib import Path
from typing import get_args

import pytest
from surface import commands, routes
from test_cli import run

import rootwise
from rootwise.config import SETTINGS
from rootwise.errors import Code

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:python|console)")], ids=lambda page: page.name)
def test_examples_run(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    for code in blocks(page, "python"):
        exec(code, {})
    for line in re.findall(r"^\$ rootwise (.*)", "".join(blocks(page, "console")), re.MULTILINE):
        run(*shlex.split(line))
    assert list(tmp_path.glob("*.db"))


@each_page
def test_commands_that_need_outside_things_at_least_exist(page):
    known = commands()
    for line in re.findall(r"^rootwise (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        [options] = [options for name, options in known.items() if f"{line} ".startswith(f"{name} ")]
        assert set(re.findall(r"--[\w-]+", line)) <= set(options)


@each_page
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in [h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", text(target), re.MULTILINE)]


def test_every_command_and_option_is_documented():
    manual = text(ROOT / "docs" / "cli.md")
    shared = manual.partition("## Commands")[0]
    for name, options in commands().items():
        [row] = re.findall(rf"^\| `rootwise {name}[ `].*", manual, re.MULTILINE)
        assert [option for option in options if option[0] == "-" and f"`{option}`" not in row + shared] == []


def test_every_route_and_method_is_documented():
    assert [route for route in routes() if f"`{route}`" not in text(ROOT / "docs" / "server.md")] == []
    methods = [name for name in dir(rootwise.Memory) if name[0] != "_"]
    assert [name for name in methods if f"{name}(" not in text(ROOT / "docs" / "api.md")] == []


def test_every_setting_and_error_code_is_documented():
    manual = text(ROOT / "docs" / "api.md") + text(ROOT / "docs" / "server.md")
    assert [name for name in (*SETTINGS, *get_args(Code)) if f"`{name}`" not in manual] == []
