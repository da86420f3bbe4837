"""The command line. Commands import their machinery when they run, so `--help` is instant."""
