"""The rankings: their signals, weights and priors, and the collapsing of near-duplicates."""
