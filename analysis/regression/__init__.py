"""The tests of a least-squares fit: its coefficients, its analysis of variance and what casts doubt on them."""
