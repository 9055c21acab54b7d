"""Follows the Dockerfile and the compose file with no container engine, in a folder that stands in for the image.

It runs each COPY, RUN and ENV, then the services' commands on real PostgreSQL and Redis, then the health check.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from string import Template

PROJECT = Path(__file__).parents[1]
sys.path.insert(0, str(PROJECT / "tests"))

from services import Postgres, Redis, free_port  # noqa: E402
from support import ALLERGY, eventually  # noqa: E402

from rootwise import Client  # noqa: E402


def build(root: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the image's environment, and the last argument of each other instruction."""
    text = re.sub(r"(?<![\w.])/(opt/rootwise|data)", rf"{root}/\1", (PROJECT / "Dockerfile").read_text())
    environment, other, folder = {k: v for k, v in os.environ.items() if not k.startswith("ROOTWISE_")}, {}, root
    for instruction, argument in re.findall(r"^([A-Z]+) +(.*)", text.replace("\\\n", " "), re.MULTILINE):
        if instruction == "ENV":
            environment |= dict(pair.split("=", 1) for pair in Template(argument).substitute(environment).split())
        elif instruction == "WORKDIR":
            (folder := Path(argument)).mkdir(parents=True, exist_ok=True)
        elif instruction == "COPY":
            *sources, target = argument.split()
            for source in (PROJECT / name for name in sources):
                (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / target)
        elif instruction == "RUN":
            # Only root can give a folder away.
            command = re.sub(r"-o \d+ -g \d+", "", argument)
            subprocess.run(command, shell=True, check=True, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        else:
            other[instruction] = argument
    return environment, other


def main() -> None:
    settings = os.environ | {"POSTGRES_PASSWORD": "unused"}
    printed = subprocess.check_output(["docker-compose", "config", "--format", "json"], cwd=PROJECT, env=settings)
    services = json.loads(printed)["services"]
    with ExitStack() as running:
        environment, image = build(Path(running.enter_context(tempfile.TemporaryDirectory())))
        postgres, redis, port = running.enter_context(Postgres()), running.enter_context(Redis()), str(free_port())
        environment |= services["server"]["environment"]
        environment |= {"ROOTWISE_DB": postgres.database(), "ROOTWISE_BROKER": redis.url}
        rootwise = json.loads(image["ENTRYPOINT"])
        key = subprocess.check_output([*rootwise, "keys", "create", "--all-users"], env=environment, text=True)
        serve = [*json.loads(image["CMD"]), "--host", "127.0.0.1", "--port", port]
        for command in (serve, services["worker"]["command"]):
            process = running.enter_context(subprocess.Popen([*rootwise, *command], env=environment))
            running.callback(process.terminate)
        check = json.loads(image["HEALTHCHECK"].partition("CMD")[2].replace("8642", port))
        eventually(lambda: subprocess.run(check, env=environment, capture_output=True).returncode == 0)
        with Client(f"http://127.0.0.1:{port}", api_key=key) as client:
            client.add(["I live in Leeds.", "I moved to Porto.", ALLERGY], user_id="ana", wait=False)
            eventually(lambda: ALLERGY in client.profile(user_id="ana").text)
    print("The container's steps work.")


if __name__ == "__main__":
    main()
