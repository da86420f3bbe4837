"""Claims, and the checkers that put each to both witnesses."""
