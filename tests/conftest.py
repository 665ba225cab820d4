import pytest
import spacy
import tiny
import torch
from spacy.tokens import Span


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return tiny.save("flan-t5", tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def lm(tmp_path_factory):
    return tiny.save("llama", tmp_path_factory.mktemp("lm"))


@pytest.fixture(scope="session")
def trained(t5, tmp_path_factory):
    return tiny.train_typer(t5, tmp_path_factory.mktemp("trained"))


@pytest.fixture
def make(trained, lm):
    """Builds a pipeline with a ruler and the components whose settings are given."""

    def make(typer=None, expander=None):
        nlp = spacy.blank("en")
        patterns = [{"label": types[0].upper(), "pattern": n} for n, types in tiny.TYPED.items()]
        nlp.add_pipe("entity_ruler").add_patterns(patterns)
        if typer is not None:
            nlp.add_pipe(
                "casent_typer", config={"model": {"name": trained}, "device": "cpu", **typer}
            )
        if expander is not None:
            config = {"model": {"name": lm}, "device": "cpu", "threshold": 0.0, "n": 5, **expander}
            nlp.add_pipe("set_expander", config=config)
        return nlp

    return make


@pytest.fixture
def marked():
    """Builds a doc with the given (start, end, label) entities."""

    def marked(nlp, text, *spans):
        doc = nlp.make_doc(text)
        doc.ents = [Span(doc, *span) for span in spans]
        return doc

    return marked
