"""Claims about surrogate values for treatment rules."""

CLAIMS = {
    "surrogate": "claims:SurrogateClaim",
    "surrogate-theorem": "theorems:TheoremClaim",
    "surrogate-step": "steps:StepClaim",
    "surrogate-bound": "bounds:BoundClaim",
    "withholding-reward": "rewards:RewardClaim",
}
EXHIBITS = {"surrogate-table": "table:SurrogateTable"}
