"""GenExpan on strings: class naming, candidates, ranking and the strategies."""
