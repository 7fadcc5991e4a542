"""Tables with one case a row: which columns are inputs, and evaluating them."""
