"""The symbolic witness. It never imports `numerics`."""
