"""Runs the scripts under the tool, with the Python that runs the tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"


def warpmem(*arguments):
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    command = [os.environ["WARPMEM"], *map(str, arguments)]
    return subprocess.run(command, cwd=SCRIPTS, env={**os.environ, "PATH": path}, capture_output=True, text=True)


def with_report(folder, *arguments):
    result = warpmem(arguments[0], "--json", folder / "report.json", *arguments[1:])
    return result, json.loads((folder / "report.json").read_text())


def place_of(script, mark):
    """The file and the number of the line that ends in the comment `mark`."""
    lines = (SCRIPTS / script).read_text().splitlines()
    (number,) = [i + 1 for i, line in enumerate(lines) if line.endswith(f"# {mark}")]
    return str(SCRIPTS / script), number


def source_line(script, mark):
    return "source:  {}:{}\n".format(*place_of(script, mark))
