"""The learning rules that `model.rule` can name."""

from epose.lit_models.baselines import AttentionModel, Pomo
from epose.lit_models.epose import Epose
from epose.lit_models.routing_module import RoutingModule
from epose.system.plugins import find

RULES = {rule.name: rule for rule in (Epose, Pomo, AttentionModel)}


def rule_named(name: str) -> type[RoutingModule]:
    return find("model.rule", name, RULES, RoutingModule)
