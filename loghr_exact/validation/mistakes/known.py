"""The known mistakes of formula. Of two that fit equally, the earlier is named first."""

from .of_design import DESIGN_MISTAKES
from .of_discounts import DISCOUNT_MISTAKES
from .of_hazard_ratios import HAZARD_RATIO_MISTAKES, ORIENTATION_MISTAKE
from .of_hyperparameters import HYPERPARAMETER_MISTAKES
from .of_judgements import JUDGEMENT_MISTAKES
from .of_mixtures import MIXTURE_MISTAKES
from .of_plans import PLAN_MISTAKES
from .of_variances import VARIANCE_MISTAKES

MISTAKES = [
    *VARIANCE_MISTAKES,
    ORIENTATION_MISTAKE,
    *MIXTURE_MISTAKES,
    *HAZARD_RATIO_MISTAKES,
    *HYPERPARAMETER_MISTAKES,
    *JUDGEMENT_MISTAKES,
    *DISCOUNT_MISTAKES,
    *DESIGN_MISTAKES,
    *PLAN_MISTAKES,
]
