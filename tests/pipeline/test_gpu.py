import pytest
import spacy
import tiny

pytestmark = pytest.mark.gpu
TEXT = "Acme saw Paris, Rome and Ada Lovelace."
NAMES = ["Paris", "Rome", "Oslo", "Lima", "New York", "Berlin", "Cairo", "apple"]
PRECISIONS = [("float32", 1e-3), ("auto", 0.1)]


@pytest.mark.parametrize("precision, tolerance", PRECISIONS)
def test_the_typer_agrees_with_the_cpu(make, precision, tolerance):
    cpu = make(typer={"precision": "float32", "threshold": 0.0})
    gpu = make(typer={"device": "auto", "precision": precision, "threshold": 0.0})
    for found, expected in zip(gpu(TEXT).ents, cpu(TEXT).ents, strict=True):
        assert found._.casent_types == pytest.approx(expected._.casent_types, abs=tolerance)
    assert gpu.get_pipe("casent_typer").typer.network.t5.device.type == "cuda"


@pytest.mark.parametrize("precision, tolerance", PRECISIONS)
def test_the_expander_agrees_with_the_cpu(make, precision, tolerance):
    found = []
    for config in ({"precision": "float32"}, {"device": "cuda:0", "precision": precision}):
        nlp = make(expander={**config, "n": 10})
        pipe = nlp.get_pipe("set_expander")
        assert pipe.expand(["Paris", "Rome"], negatives=["pear"]).entities
        pipe.set_vocabulary(NAMES)
        found.append(pipe.add_set("CITY", ["Paris", "Rome"], class_name="cities").entities)
        pipe.check_context = False
        doc = nlp("An apple in Lima")
        assert doc.spans["set_expander"][-1].text == "Lima"
    assert found[1] == pytest.approx(found[0], abs=tolerance)
    assert pipe.expander.model.network.device.type == "cuda"


@pytest.mark.parametrize("rank", [16, 0])
@pytest.mark.parametrize("precision, tolerance", PRECISIONS)
def test_training_agrees_with_the_cpu_and_loads_there(
    make, t5, tmp_path, rank, precision, tolerance
):
    losses = []
    for config in ({"precision": "float32"}, {"device": "auto", "precision": precision}):
        spacy.util.fix_random_seed(0)
        model = {"name": t5, "lora_rank": rank, "gradient_checkpointing": True}
        nlp = make(typer={"model": model, **config})
        examples, optimizer = tiny.examples(nlp), nlp.create_optimizer()
        nlp.get_pipe("casent_typer").initialize(lambda e=examples: e, calibration=examples)
        optimizer.learn_rate = 0.005
        losses.append([nlp.update(examples, sgd=optimizer)["casent_typer"] for _ in range(80)])
    assert losses[1][:5] == pytest.approx(losses[0][:5], rel=tolerance)
    nlp.to_disk(tmp_path)
    on_cpu = spacy.load(tmp_path, config={"components.casent_typer.device": "cpu"})
    assert on_cpu.evaluate(examples)["casent_f"] > 0.9
