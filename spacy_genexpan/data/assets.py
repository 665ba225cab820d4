"""Check a project's assets, since `spacy project assets` exits 0 after a bad download."""

import hashlib
from pathlib import Path

import srsly

from ..files import reading


def file_digest(path: Path, algorithm: str) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def verify_assets(project_dir: Path | str) -> None:
    """Raise a ValueError that names every missing or wrong asset. An `extra` one may be absent."""
    from weasel.util import load_project_config

    project_dir = Path(project_dir)
    with reading(project_dir / "project.yml", ValueError):
        srsly.read_yaml(project_dir / "project.yml")  # weasel would exit the process instead
    problems = []
    for asset in load_project_config(project_dir).get("assets", []):
        path, expected = project_dir / asset["dest"], asset.get("checksum")
        if not path.exists():
            if not asset.get("extra"):
                problems.append(f"{asset['dest']} is missing.")
        elif expected and (found := file_digest(path, "md5")) != expected:
            problems.append(f"{asset['dest']} has MD5 {found}, not {expected}. Delete it.")
    if problems:
        fix = "Then run `spacy project assets`, or copy the right files to those paths."
        raise ValueError("\n".join(["Some assets are missing or wrong:", *problems, fix]))
