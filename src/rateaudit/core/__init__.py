"""What both witnesses share: formulas, problems, errors and the parts of a result."""
