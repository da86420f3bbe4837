"""Verdicts on kernels: definiteness on the circle, the decay of the spectrum, and the risk that follows."""

CLAIMS = {"definite": "claims:DefiniteClaim", "decay": "claims:DecayClaim", "spectrum": "claims:SpectrumClaim"}
