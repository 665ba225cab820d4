"""Run every workflow step twice in a copy of the project, on fixtures and tiny random models.

The assets are made from `corpora/` in the real layouts. The scores mean nothing.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import srsly

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

import tiny  # noqa: E402

SENTENCES = list(srsly.read_jsonl(ROOT / "corpora/names/dev.jsonl"))[:40]
CLASSES = list(srsly.read_jsonl(ROOT / "corpora/classes/dev.jsonl"))[:2]
MEMBERS = {f"C{i}": [names[0] for names in row["members"]] for i, row in enumerate(CLASSES, 1)}
LABELS = {"wnut17": "wnut", "bc5cdr": "cdr", "mit_movie": "movie", "mit_restaurant": "restaurant"}


def pieces():
    for row in SENTENCES:
        text, span = row["text"], row["spans"][0]
        left, right = text[: span["start"]].split(), text[span["end"] :].split()
        yield left, text[span["start"] : span["end"]], right, span["types"]


def fixture(path: Path, variables: dict) -> str:
    """The lines of a small stand-in for an asset."""
    folder = path.parent.name
    if path.suffix == ".jsonl":
        keys = ("left_context_token", "mention_span", "right_context_token", "y_str")
        lines = [json.dumps(dict(zip(keys, piece, strict=True))) for piece in pieces()]
    elif path.suffix in (".conll", ".bio"):
        labels = re.findall(r"--label (\S+?)=", variables["labels"][LABELS.get(folder, folder)])
        lines = [
            f"{mention.split()[0]}\tB-{labels[i % 2]}\nis\tO\nhere\tO\n"
            for i, (_, mention, _, _) in enumerate(2 * list(pieces()))
        ]
    elif path.name == "ontology.json":
        lines = [json.dumps({"concepts": [{"wd_qid": "Q515", "ufet_labels": ["city"]}]})]
    else:
        lines = {
            "types.txt": sorted({name for piece in pieces() for name in piece[3]}),
            "entities.tsv": [f"1\t{n}\t{key}" for key, names in MEMBERS.items() for n in names],
            "seeds.json": [json.dumps({key: names[:3] for key, names in MEMBERS.items()})],
            "classes.tsv": ["\t".join([key, key, *names]) for key, names in MEMBERS.items()],
            "vital_articles.csv": [
                "Article,Vital_Level",
                *(f"{n},1" for n in CLASSES[0]["neighbours"]),
            ],
        }.get(path.name, ["unused"])
    return "\n".join(lines) + "\n"


def prepare(folder: Path) -> None:
    for name in ("configs", "corpora", "scripts", "spacy_genexpan/models/expander"):
        shutil.copytree(ROOT / name, folder / name)
    for path in folder.glob("corpora/c*/test.jsonl"):
        srsly.write_jsonl(path, list(srsly.read_jsonl(path))[:4])
    project = srsly.read_yaml(ROOT / "project.yml")
    for asset in project["assets"]:
        path = folder / asset["dest"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(fixture(path, project["vars"]), encoding="utf-8")
        asset["checksum"] = hashlib.md5(path.read_bytes()).hexdigest()
    t5, lm = tiny.save("flan-t5", folder / "t5"), tiny.save("llama", folder / "lm")
    tiny.train_typer(t5, folder / "teacher")
    project["vars"] |= dict(lm=lm, smaller_lm=lm, larger_lm=lm, teacher="teacher", distilled=20)
    project["vars"] |= dict(queries=1, recipe_queries=1)
    project["vars"]["types"] = "assets/ufet/types.txt"
    project["vars"]["overrides"] = (
        f"--components.casent_typer.model.name {t5} --training.max_steps 5"
    )
    srsly.write_yaml(folder / "project.yml", project)


def run(folder: Path, workflow: str) -> str:
    command = [sys.executable, "-m", "spacy", "project", "run", workflow]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    done.check_returncode()
    return done.stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for name in ("all", "experiments"):
            run(Path(scratch), name)
        if "Running command" in run(Path(scratch), "all"):
            sys.exit("The second run should have skipped every step.")
