"""Hand a calculation or a prior on to R, RBesT or Stan."""
