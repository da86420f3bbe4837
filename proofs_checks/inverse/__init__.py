"""Questions and claims about the sequence model."""

CLAIMS = {
    "rate": "rate_claims:RateClaim",
    "best-rate": "rate_claims:BestRateClaim",
    "minimax-rate": "rate_claims:MinimaxRateClaim",
    "optimal": "rate_claims:OptimalityClaim",
    "bias-variance": "rate_claims:BiasVarianceClaim",
    "order": "order_claim:OrderClaim",
    "coefficient": "formula_claims:CoefficientClaim",
    "derivative": "formula_claims:DerivativeClaim",
}
EXHIBITS = {"rate-table": "exhibits:RateTable", "experiment": "exhibits:Experiment"}
