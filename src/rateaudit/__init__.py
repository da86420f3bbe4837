"""Check statistical theory by machine. Every public name is imported on first use."""

from rateaudit.core.lazy import lazy_names

_HOMES = {
    "InputError": "core.errors",
    "Undecided": "core.errors",
    "Problem": "core.problem",
    "derive": "proofs_checks.inverse.questions",
    "check": "proofs_checks.inverse.questions",
    "risk": "proofs_checks.inverse.risk",
    "estimate": "numerics.inverse.simulation",
    "simulate": "numerics.inverse.simulation",
    "analyze_kernel": "proofs_checks.kernels.analysis",
    "compare_kernels": "proofs_checks.kernels.analysis",
    "analyze_surrogate": "proofs_checks.surrogates.analysis",
    "audit": "proofs_checks.audit",
    "write_report": "reports.write",
    "LogDensity": "numerics.estimators.density",
    "LogHazard": "numerics.estimators.hazard",
    "SplineLogistic": "numerics.estimators.logistic",
    "FunctionalGLM": "numerics.estimators.functional",
    "Tikhonov": "numerics.estimators.tikhonov",
    "Deconvolution": "proofs_checks.checked.deconvolution",
    "TreatmentRule": "proofs_checks.checked.treatment",
}

__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
