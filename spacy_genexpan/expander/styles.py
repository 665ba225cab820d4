"""The two ways in which the model is asked for a class's name and its list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    #: examples of classes being named, and how many names are proposed after them
    named: str
    proposals: int
    #: the weight of a name's own likelihood beside that of the seeds. More gives broader names
    breadth: float
    #: examples of lists, and what follows them. `{}` stands for the class's name
    lists: str
    heading: str
    #: headings of further lists, which have a say in how a name begins
    other_headings: tuple[str, ...]
    #: words that end a list, which says nothing about who belongs in it
    closers: tuple[str, ...]

    def opening(self, class_name: str) -> str:
        return self.lists + self.heading.format(class_name)


#: The paper's heading. It follows mixed seeds well, as a large vocabulary's broad classes need.
PLAIN = Style(
    named="""\
Gorgonzola, Pecorino and Taleggio are Italian cheeses.
Bergen, Tromsø and Stavanger are ports in Norway.
Monet, Degas and Renoir are Impressionist painters.
hammer, chisel and pliers are hand tools.
Umbria, Liguria and Molise are regions of Italy.
wool, linen, nylon and denim are fabrics.
Persuasion, Emma and Mansfield Park are novels by Jane Austen.
""",
    proposals=6,
    breadth=1.0,
    lists="",
    heading="They are {}:",
    other_headings=(),
    closers=(" and", " or"),
)

#: Keeps to a small class. The list with no class name makes up for a name that is wrong.
EXACT = Style(
    named="""\
Gorgonzola, Pecorino and Taleggio are Italian cheeses.
Bergen, Tromsø and Stavanger are ports in Norway.
Monet, Degas and Renoir are Impressionist painters.
hammer, chisel and pliers are hand tools.
Freddie Mercury, Brian May and John Deacon are members of Queen.
Sonora, Jalisco and Oaxaca are states of Mexico.
wool, linen, nylon and denim are fabrics.
ilium, ischium and pubis are bones of the hip.
Germinal, Nana and La Terre are novels by Émile Zola.
Estonia, Lithuania and Latvia are Baltic states.
""",
    proposals=16,
    breadth=0.75,
    lists="""\
Each line lists all the things of one kind.
suits in a deck of cards: clubs, hearts, spades, diamonds, and no more.
Italian cheeses: Taleggio, Gorgonzola, Pecorino, Asiago, Fontina, ricotta, provolone, and many more.
hills of Rome: Esquiline, Aventine, Palatine, Capitoline, Caelian, Viminal, Quirinal, and no more.
members of Queen: Brian May, John Deacon, Freddie Mercury, Roger Taylor, and no more.
hand tools: pliers, hammer, chisel, screwdriver, wrench, saw, file, mallet, plane, and many more.
Baltic states: Latvia, Estonia, Lithuania, and no more.
""",
    heading="{}:",
    other_headings=("The full list, in no particular order:",),
    closers=(" and", " or", " etc"),
)
