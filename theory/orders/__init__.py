"""The algebra of orders of magnitude, and exact decisions about parameters."""
