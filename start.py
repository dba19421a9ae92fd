"""Set up `.venv` with the tested versions, then run the main job or the tests.

python3 start.py demo [DATA SET AND OPTIONS]
python3 start.py test [PYTEST OPTIONS]
python3 start.py setup
"""

# Whichever Python is at hand runs this file, so it keeps to what old ones have.
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
CONSTRAINTS = ROOT / "constraints.txt"


def python_in(environment: Path) -> str:
    return str(environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def is_built_on(version: str) -> bool:
    """Whether `.venv` was made by this version of Python, and that Python is still there."""
    settings = ENVIRONMENT / "pyvenv.cfg"
    if not (settings.exists() and Path(python_in(ENVIRONMENT)).exists()):
        return False
    return bool(re.search(rf"(?m)^version(_info)? = {re.escape(version)}\b", settings.read_text()))


def run(*command: str) -> None:
    if failed := subprocess.call(command, cwd=ROOT):
        sys.exit(failed)


def set_up() -> None:
    """Install, unless the same requirements are installed already: later runs need no network."""
    version, stamp = (ROOT / ".python-version").read_text().strip(), ENVIRONMENT / "installed"
    wanted = CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    fingerprint = hashlib.sha256(wanted).hexdigest()
    if is_built_on(version) and stamp.exists() and stamp.read_text() == fingerprint:
        return
    print(f"Installing into {ENVIRONMENT}, on Python {version} ...", flush=True)
    tested = ["--quiet", "--only-binary=:all:", "--constraint", CONSTRAINTS.name]
    with tempfile.TemporaryDirectory() as folder:
        # uv finds or fetches that Python and, unlike pip, installs DoWhy on it.
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        run(python_in(Path(folder)), "-m", "pip", "install", *tested, "uv")
        uv = [python_in(Path(folder)), "-m", "uv"]
        if not is_built_on(version):
            run(*uv, "venv", "--quiet", "--clear", "--seed", "--python", version, str(ENVIRONMENT))
        into = ["--python", python_in(ENVIRONMENT), "--compile-bytecode"]
        project = ["--no-binary=causalgraphfair", "--editable", ".[dev,docs,dowhy]"]
        run(*uv, "pip", "install", *tested, *into, *project)
    stamp.write_text(fingerprint)


def main(arguments: "list[str]") -> int:
    if not arguments or arguments[0] not in ("demo", "test", "setup"):
        sys.exit(__doc__)
    set_up()
    command, *rest = arguments
    python = python_in(ENVIRONMENT)
    if command == "demo":
        return subprocess.call(
            [python, "-m", "causalgraphfair", "run", *(rest or ["synthetic-large"])]
        )
    return subprocess.call([python, "-m", "pytest", *rest], cwd=ROOT) if command == "test" else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
