"""Writes the client's types from the server's OpenAPI schema: `python clients/typescript/generate.py`."""

import json
import subprocess
import tempfile
from pathlib import Path

from rootwise import Memory
from rootwise.server.app import create_app
from rootwise.server.options import Options

HERE = Path(__file__).parent

with tempfile.TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
    schema = create_app(memory, Options("me")).openapi()
    for methods in schema["paths"].values():
        for route in methods.values():
            # Every refusal is a Problem, so listing each status again would only make the file longer.
            route["responses"] = {code: reply for code, reply in route["responses"].items() if code in ("200", "422")}
    (source := Path(folder) / "openapi.json").write_text(json.dumps(schema), encoding="utf-8")
    command = ["npx", "--no", "--", "openapi-typescript", source, "--default-non-nullable=false", "-o", "src/schema.ts"]
    subprocess.run(command, cwd=HERE, check=True)
