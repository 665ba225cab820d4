"""The typer's loss and optimizer, and the split of training data from calibration data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers.optimization import Adafactor

from ..decoding.hardware import in_fitting_parts
from ..decoding.t5 import T5
from .mentions import Labelled, Mention
from .network import Adapter, Network

OPTIMIZERS = ("auto", "adamw", "adafactor")


@dataclass(frozen=True)
class Recipe:
    """`lora_rank` 0 trains every weight. A model that has an adapter goes on with its own rank."""

    lora_rank: int = 16
    optimizer: str = "auto"
    checkpointing: bool = False

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise ValueError(f"Unknown optimizer {self.optimizer!r}. Use one of {OPTIMIZERS}.")
        if self.lora_rank < 0:
            raise ValueError("lora_rank must be positive, or 0 to train every weight.")


def merged(network: Network) -> Any:
    """A plain T5 of its own, with any adapter folded into its weights."""
    model = network.model(own=True)
    for name, layer in list(model.named_modules()):
        if hasattr(layer, "lora_A"):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())
    model.__dict__.pop("peft_config", None)
    return model


class Trainer:
    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.network = network
        device, precision = network.hardware.resolve(frozen=recipe.lora_rank > 0)
        self.model = (self._with_lora(recipe) if recipe.lora_rank else self._in_full()).to(device)
        self.t5 = T5(
            self.model,
            device=device,
            precision=precision,
            trainable=True,
            checkpointing=recipe.checkpointing,
        )
        self.parameters = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self.optimizer: torch.optim.Optimizer
        if recipe.optimizer == "adamw" or (recipe.optimizer == "auto" and recipe.lora_rank):
            self.optimizer = torch.optim.AdamW(self.parameters.values(), fused=True)
        else:
            self.optimizer = Adafactor(
                self.parameters.values(), lr=1.0, relative_step=False, scale_parameter=False
            )
        self.pending = 0

    def _with_lora(self, recipe: Recipe) -> Any:
        import peft

        if self.network.adapter is None:
            config = peft.LoraConfig(
                task_type="SEQ_2_SEQ_LM",
                r=recipe.lora_rank,
                lora_alpha=16,
                target_modules=r".*\.(q|k|v|o|wi|wi_0|wi_1|wo)",
            )
            self.network.adapter = Adapter(config, None)
        model = self.network.model()
        for name, parameter in model.named_parameters():
            parameter.requires_grad_("lora_" in name)
        return model

    def _in_full(self) -> Any:
        model = merged(self.network)
        self.network.adapter, self.network.weights.held = None, model
        return model.requires_grad_(True)

    def backward(self, batch: Sequence[Labelled], *, drop: float = 0.0) -> float:
        """Add the batch's gradients, with one encoder pass a mention, and return its loss."""

        def work(part: Sequence[Labelled]) -> list[float]:
            tree = self.t5.tree(self.network.inputs([item.mention for item in part]), drop=drop)
            scores = self.network.score(tree, [list(item.types) for item in part])
            weights = [weight for item in part for weight in item.types.values()]
            loss = -scores @ torch.tensor(weights, dtype=scores.dtype, device=scores.device)
            # Gathered first, so that running out of memory leaves no half-added gradient.
            gradients = torch.autograd.grad(loss, list(self.parameters.values()))
            for parameter, new in zip(self.parameters.values(), gradients, strict=True):
                parameter.grad = (
                    new.contiguous() if parameter.grad is None else parameter.grad.add_(new)
                )
            return [loss.item()]

        with torch.enable_grad():
            loss = sum(in_fitting_parts(work, batch))
        self.pending += len(batch)
        return loss / len(batch)

    def step(self, learn_rate: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1.0, error_if_nonfinite=True)
        self.optimizer.param_groups[0]["lr"] = learn_rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.pending = 0
        self._publish()

    def _publish(self) -> None:
        if self.network.adapter is not None:
            self.network.adapter.state = {
                "base_model.model." + name.replace(".default", ""): parameter.detach()
                for name, parameter in self.parameters.items()
            }
        self.network.weights_changed()

    def state(self) -> dict[str, Any]:
        weights = {name: parameter.detach() for name, parameter in self.parameters.items()}
        return {"weights": weights, "optimizer": self.optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        self._publish()


@dataclass
class Holdout:
    """Calibration data: given outright, or every fifth training mention after the first 20."""

    held: dict[Mention, Labelled] = field(default_factory=dict)
    trained: dict[Mention, Labelled] = field(default_factory=dict)
    given: list[Labelled] = field(default_factory=list)

    def trains_on(self, item: Labelled) -> bool:
        if item.mention in self.held:
            return False
        if not self.given and item.mention not in self.trained and len(self.held) < 1000:
            seen = len(self.held) + len(self.trained)
            hold = seen >= 20 and seen % 5 == 0
            (self.held if hold else self.trained)[item.mention] = item
            return not hold
        return True
