"""The numerical witness for surrogates: it maximises conditional values directly and never takes a derivative."""
