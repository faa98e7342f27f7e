"""Potential outcomes, randomised experiments, and what goes wrong after the treatment."""

from cqnb.outcomes.attribution import attribution_bounds, response_types
from cqnb.outcomes.bounds import Bounds, trimming_bounds, worst_case_bounds
from cqnb.outcomes.designs import Blocked, Clustered, Complete, Design, Paired, Simple, match_pairs
from cqnb.outcomes.difference import Estimate, difference_in_means
from cqnb.outcomes.distribution import Distribution, randomization_distribution
from cqnb.outcomes.fisher import RandomizationTest, randomization_test
from cqnb.outcomes.missing import Attrition, attrition, drop_pairs
from cqnb.outcomes.several import assign_arms, compare_arms
from cqnb.outcomes.strata import TwoStage, condition_on, principal_strata, two_stage
from cqnb.outcomes.table import PotentialOutcomes, from_observed, potential_outcomes

__all__ = [
    "Attrition",
    "Blocked",
    "Bounds",
    "Clustered",
    "Complete",
    "Design",
    "Distribution",
    "Estimate",
    "Paired",
    "PotentialOutcomes",
    "RandomizationTest",
    "Simple",
    "TwoStage",
    "assign_arms",
    "attribution_bounds",
    "attrition",
    "compare_arms",
    "condition_on",
    "difference_in_means",
    "drop_pairs",
    "from_observed",
    "match_pairs",
    "potential_outcomes",
    "principal_strata",
    "randomization_distribution",
    "randomization_test",
    "response_types",
    "trimming_bounds",
    "two_stage",
    "worst_case_bounds",
]
