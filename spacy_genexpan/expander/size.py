"""How many members a class has, as far as the model knows."""

from .model import LanguageModel

EXAMPLES = """\
How many Italian cheeses are there? hundreds
How many suits in a deck of cards are there? four
How many Impressionist painters are there? hundreds
How many labours of Hercules are there? twelve
How many hand tools are there? hundreds
How many hills of Rome are there? seven
How many prefectures of Japan are there? forty
"""
COUNTS = """three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
twenty thirty forty fifty"""
COUNTLESS = "hundreds thousands millions many"


def openness(model: LanguageModel, class_name: str) -> float:
    """The probability that the class is too large to count, so that its list need not stop."""
    (prompt,) = model.prompts([f"{EXAMPLES}How many {class_name} are there?"])
    words = model.encode([f" {word}" for word in f"{COUNTS} {COUNTLESS}".split()])
    chances = model.tree(EXAMPLES).score([(prompt, word) for word in words]).softmax(0)
    return chances[len(COUNTS.split()) :].sum().item()
