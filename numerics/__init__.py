"""The numerical witness. It never imports `theory`."""
