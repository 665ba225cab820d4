from pathlib import Path

import pytest
import spacy
import tiny
import torch
import transformers
from spacy.cli.train import train
from spacy.util import load_config, load_model_from_config

from spacy_genexpan.data.docbin import write_docbin
from spacy_genexpan.pipeline.factories import typed_corpus
from spacy_genexpan.pipeline.training import Run
from spacy_genexpan.typer.mentions import Labelled, Mention
from spacy_genexpan.typer.training import Recipe

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture
def settings(t5, tmp_path):
    nlp = spacy.blank("en")
    write_docbin(tmp_path / "data.spacy", [example.reference for example in tiny.examples(nlp)])
    return {
        "paths.train": str(tmp_path / "data.spacy"),
        "paths.dev": str(tmp_path / "data.spacy"),
        "components.casent_typer.model.name": t5,
    }


def ner_settings(settings, trained, lm, folder):
    tokenizer = tiny.bpe_tokenizer()
    tokenizer.pad_token = tokenizer.eos_token
    sizes = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(tokenizer), **sizes))
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return settings | {
        "components.transformer.model.name": str(folder),
        "components.casent_typer.model.name": trained,
        "components.set_expander.model.name": lm,
        "training.optimizer.learn_rate": 0.003,
    }


@pytest.mark.parametrize(
    "name, more",
    [
        ("ufet-base", {"training.optimizer.learn_rate.initial_rate": 0.01}),
        ("casent-paper", {"training.optimizer.learn_rate": 0.003, "training.eval_frequency": 60}),
    ],
)
def test_spacy_train_writes_calibrated_pipelines(settings, tmp_path, name, more):
    more = settings | more | {"training.max_steps": 120}
    train(CONFIGS / f"{name}.cfg", tmp_path / "out", overrides=more)
    for folder in ("model-best", "model-last"):
        nlp = spacy.load(tmp_path / "out" / folder)
        assert nlp.evaluate(tiny.examples(nlp))["casent_f"] > 0.9
    if name == "casent-paper":
        assert nlp.get_pipe("casent_typer").typer.fits.search.logistic.weights.size == 27


def test_a_further_training_file_may_be_empty_but_not_the_first(settings, tmp_path):
    nlp, empty = spacy.blank("en"), str(tmp_path / "empty.spacy")
    write_docbin(empty, [])
    read = typed_corpus(settings["paths.train"], {"distilled": empty})
    assert len(list(read(nlp))) == len(tiny.examples(nlp))
    with pytest.raises(ValueError, match="holds no docs"):
        list(typed_corpus(empty)(nlp))


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 needs an x86 CPU")
@pytest.mark.parametrize("checkpointing", [False, True])
def test_an_adapters_gradients_in_int8_follow_those_in_float32(make, checkpointing):
    batch = [Labelled(Mention("They saw", "Acme", "."), {"person": 1.0, "city": 1.0})]
    gradients = []
    for precision in ("float32", "int8"):
        typer = make(typer={"precision": precision}).get_pipe("casent_typer").typer
        trainer = typer.trainer(Recipe(checkpointing=checkpointing))
        trainer.backward(batch)
        gradients.append(torch.cat([p.grad.flatten() for p in trainer.parameters.values()]))
    exact, fast = gradients
    assert 0 < (fast - exact).norm() < 0.15 * exact.norm()


def interrupted(config, output, monkeypatch):
    update = Run._update

    def fail(self, step, *rest):
        if step == 4:
            raise KeyboardInterrupt
        return update(self, step, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "_update", fail)
        Run(config, output, save_every=0, use_gpu=-1)()


@pytest.mark.parametrize("name", ["ufet-base", "casent-paper", "transformer-ner"])
def test_a_resumed_run_ends_where_an_unbroken_one_does(
    settings, trained, lm, tmp_path, monkeypatch, name
):
    if name == "transformer-ner":
        settings = ner_settings(settings, trained, lm, tmp_path / "bert")
    else:
        settings["components.casent_typer.device"] = "cpu"
    config = load_config(CONFIGS / f"{name}.cfg", settings | {"training.max_steps": 6})

    def weights():
        nlp = spacy.load(tmp_path / "out" / "model-best")
        if "transformer" in nlp.pipe_names:
            return nlp.get_pipe("transformer").model.transformer.state_dict()
        return nlp.get_pipe("casent_typer").typer.network.model().state_dict()

    Run(config, tmp_path / "out", save_every=99, use_gpu=-1)()
    unbroken = weights()
    interrupted(config, tmp_path / "out", monkeypatch)
    torch.testing.assert_close(weights(), unbroken)  # the earlier model is still there
    other = load_config(CONFIGS / f"{name}.cfg", settings | {"training.max_steps": 7})
    with pytest.raises(ValueError, match="another config"):
        Run(other, tmp_path / "out", save_every=0, use_gpu=-1)()
    steps, update = [], Run._update
    monkeypatch.setattr(Run, "_update", lambda self, *a: steps.append(a[0]) or update(self, *a))
    Run(config, tmp_path / "out", save_every=99, use_gpu=-1)()
    assert steps == [4, 5, 6] and not (tmp_path / "out" / "unfinished").exists()
    torch.testing.assert_close(weights(), unbroken)


def test_a_transformer_ner_feeds_both_components(settings, trained, lm, tmp_path):
    more = ner_settings(settings, trained, lm, tmp_path / "bert")
    more |= {"training.max_steps": 60, "training.eval_frequency": 60}
    train(CONFIGS / "transformer-ner.cfg", tmp_path / "out", overrides=more)
    doc = spacy.load(tmp_path / "out" / "model-best")("They saw Acme in 1984.")
    assert [(ent.text, "company" in ent._.casent_types) for ent in doc.ents] == [("Acme", True)]
    assert doc._.entity_sets["DRUG"]["seeds"] == ["aspirin", "ibuprofen", "morphine"]


@pytest.mark.parametrize("name", ["ufet-large", "genexpan-paper"])
def test_the_other_configs_build_their_pipelines(name):
    nlp = load_model_from_config(load_config(CONFIGS / f"{name}.cfg"), auto_fill=True)
    assert len(nlp.pipe_names) == 1
