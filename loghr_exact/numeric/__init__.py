"""Number systems, and the root finding and quadrature that run in all of them."""
