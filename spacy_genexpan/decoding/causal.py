"""The tree step for causal language models, through the attention interface of transformers."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface
from transformers.pytorch_utils import Conv1D

from . import linear
from .forest import Forest
from .tree import Tree

ATTENTION = "genexpan_tree"
TESTED = ("llama", "gpt2", "opt")
#: layers of one module that read the same input
SIBLINGS = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))


def _attend(
    module: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    _mask: None,
    *,
    forest: Forest,
    forest_mask: Tensor,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """[1, heads, nodes, size] in and [1, nodes, heads, size] out."""
    q, k, v = (x[0].transpose(0, 1) for x in (q, k, v))
    return forest.attend(module.layer_idx, q, k, v, mask=forest_mask, scale=scaling)[None], None


def _frozen_layers(model: Any, device: torch.device, precision: str) -> dict[int, Any]:
    """A stand-in for each linear layer, by its id."""
    found: dict[int, Any] = {}
    for module in model.modules():
        for names in SIBLINGS:
            layers = [getattr(module, name, None) for name in names]
            if all(isinstance(layer, nn.Linear) for layer in layers):
                fused = linear.siblings(layers, device=device, precision=precision)
                found.update(zip(map(id, layers), fused, strict=True))
        if isinstance(module, nn.Linear | Conv1D) and id(module) not in found:
            found[id(module)] = linear.frozen([module], device=device, precision=precision)
    return found


class CausalLM:
    """A frozen copy of the model at some precision."""

    def __init__(self, model: Any, *, device: torch.device, precision: str) -> None:
        self.device, self.dtype = device, linear.activation_dtype(precision)
        self.steady_dtype = linear.attention_dtype(device, precision)
        stand_ins = _frozen_layers(model, device, precision)
        for module in model.modules():
            if id(module) not in stand_ins:
                for weight in module.parameters(recurse=False):
                    cast = weight.detach().to(device, self.dtype, copy=True)
                    stand_ins[id(weight)] = nn.Parameter(cast, requires_grad=False)
        self.head = stand_ins[id(model.get_output_embeddings())]
        self.body = copy.deepcopy(model.base_model, stand_ins).to(device).eval()
        AttentionInterface.register(ATTENTION, _attend)
        self.body.config._attn_implementation = ATTENTION
        if model.config.model_type not in TESTED:
            self._check(model)

    def tree(self) -> "CausalTree":
        return CausalTree(self)

    @torch.inference_mode()
    def _check(self, model: Any) -> None:
        """Refuse a model whose branching tree step differs from its plain forward pass."""
        paths = [[5, 6, 7, 8], [5, 9, 7, 8]]
        refusal = (
            f"The tree step cannot serve {model.config.model_type!r} models. Use a causal "
            "transformer with standard attention, such as Llama, SmolLM2, Qwen, GPT-2 or OPT."
        )
        expected = model(torch.tensor(paths)).logits[:, -1].float().log_softmax(-1)
        try:
            tree = self.tree()
            found = tree.logprobs(tree.tips(paths)).cpu()
        except (TypeError, AttributeError, RuntimeError, ValueError) as error:
            raise ValueError(refusal) from error
        every_layer = len(tree.forest.stores) == model.config.num_hidden_layers
        if not every_layer or (expected.exp() * (expected - found)).sum(1).max() > 0.2:
            raise ValueError(refusal)


class CausalTree(Tree):
    def __init__(self, model: CausalLM) -> None:
        super().__init__(device=model.device, block=32)
        self.model = model
        #: set this to make results independent of what else is in the tree, at a small cost
        self.steady = False

    def _forward(self, tokens: Tensor) -> Tensor:
        dtype = self.model.steady_dtype if self.steady else self.model.dtype
        hidden = self.forest.distance[:, None] < 0
        return self.model.body(
            input_ids=tokens[None],
            position_ids=self.tensor(self.forest.depth)[None],
            use_cache=False,
            forest=self.forest,
            forest_mask=torch.where(hidden, -torch.inf, 0.0).to(dtype),
        ).last_hidden_state[0]

    def _head(self, hidden: Tensor) -> Tensor:
        return self.model.head(hidden)
