"""Reading what statisticians have: tables, typed estimates, Cox output and RBesT mixtures."""
