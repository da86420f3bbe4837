"""Claims about penalised likelihood."""

CLAIMS = {
    "frechet": "derivatives:FrechetClaim",
    "taylor": "derivatives:TaylorClaim",
    "linearisation-identity": "linearisation:IdentityClaim",
    "linearisation": "linearisation:LinearisationClaim",
    "spectral-sum": "sums:SpectralSumClaim",
    "supremum": "sums:SupremumClaim",
    "penalty-eigenvalues": "eigenvalues:EigenvalueClaim",
    "diagonalisation": "eigenvalues:DiagonalisationClaim",
    "side-condition": "side_conditions:SideConditionClaim",
    "parameter-range": "ranges:RangeClaim",
    "rate-trend": "rates:TrendClaim",
    "uniform-rate": "rates:UniformRateClaim",
    "simulated-rate": "simulations:CurveRateClaim",
    "simulated-slope-rate": "simulations:SlopeRateClaim",
}
EXHIBITS = {"slope-study": "slope_study:SlopeStudyExhibit"}
