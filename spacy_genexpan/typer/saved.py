"""Where a typer comes from, and its folder on disk."""

import copy
import dataclasses
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from ..decoding.hardware import Hardware
from ..decoding.weights import DAMAGE, Weights
from ..files import read_record, reading, write_record
from .authors import from_authors
from .fits import SearchFit
from .labels import Labels
from .lists import ListFit
from .mentions import TEMPLATES, Template
from .network import Adapter, Network
from .settings import Settings
from .typer import Fits, Typer

BUNDLED = Path(__file__).parent.parent / "models"
RECORD, ADAPTER, BASE = "typer.json", "adapter_model.safetensors", "base"


def open_typer(settings: Settings, hardware: Hardware) -> Typer:
    """A bundled typer, a trained folder, the authors' checkpoint, or a T5 to train from."""
    name = Path(settings.name)
    folders = [BUNDLED / settings.name, name]
    if (name / "config.cfg").exists():  # a whole pipeline
        folders += sorted(path.parent for path in name.glob(f"*/{RECORD}"))[:2]
        if len(folders) > 3:
            raise ValueError(f"{name} holds several typers. Name one, such as {folders[2]}.")
    for folder in folders:
        if (folder / RECORD).exists():
            return read_typer(folder, hardware)
    weights = Weights(settings.name, settings.revision)
    if weights.config.model_type != "t5":
        raise ValueError(f"The typer needs a T5; {settings.name!r} is not one.")
    if hasattr(weights.config, "type_vocab"):
        return from_authors(weights, hardware)
    template = TEMPLATES[settings.template]
    weights.add_tokens(template.marks)
    network = Network(weights, None, template, hardware, per_token=settings.length_normalize)
    return Typer(network, Labels(), Fits(), method=settings.calibration, beams=settings.beams)


def read_typer(folder: Path, hardware: Hardware) -> Typer:
    record = read_record(folder / RECORD)
    with reading(folder, KeyError, TypeError, FileNotFoundError, *DAMAGE):
        origin = record["base"]["name"], record["base"]["revision"]
        weights = Weights.open(folder / BASE) if record["base"]["included"] else Weights(*origin)
        weights.origin = origin
        template = Template(**{**record["template"], "marks": tuple(record["template"]["marks"])})
        adapter = _read_adapter(folder) if record["adapter"] else None
        network = Network(weights, adapter, template, hardware, per_token=record["per_token"])
        network.priors = record["priors"]
        kinds: dict[str, Any] = {"search": SearchFit, "any_list": ListFit, "own_list": ListFit}
        fits = Fits(**{key: kinds[key].from_json(fit) for key, fit in record["fits"].items()})
        labels = Labels(**record["labels"])
        typer = Typer(network, labels, fits, method=record["method"], beams=record["beams"])
        typer.types = record["types"]
    return typer


def _read_adapter(folder: Path) -> Adapter:
    import peft

    config = peft.LoraConfig.from_json_file(str(folder / "adapter_config.json"))
    state = {name: value.clone() for name, value in load_file(folder / ADAPTER).items()}
    return Adapter(peft.LoraConfig.from_peft_type(**config), state)


def write_typer(typer: Typer, folder: Path, *, adapter_only: bool = False) -> None:
    """Write a new folder. With `adapter_only`, the base model is named and not copied."""
    typer.refresh()
    network, adapter = typer.network, typer.network.adapter
    folder.mkdir()
    if adapter is not None and adapter.state is not None:
        config = copy.deepcopy(adapter.config)
        config.base_model_name_or_path, config.revision = network.weights.origin
        config.save_pretrained(folder)
        save_file({name: value.cpu() for name, value in adapter.state.items()}, folder / ADAPTER)
    if not adapter_only:
        network.weights.save(folder / BASE)
    name, revision = network.weights.origin
    record = {
        "base": {"name": name, "revision": revision, "included": not adapter_only},
        "adapter": (folder / ADAPTER).exists(),
        "template": dataclasses.asdict(network.template),
        "per_token": network.per_token,
        "method": typer.method,
        "beams": typer.beams,
        "types": typer.types,
        "fits": {key: fit.to_json() for key, fit in vars(typer.fits).items() if fit},
        "labels": vars(typer.labels),
        "priors": network.priors,
    }
    write_record(folder / RECORD, record)
