"""Options that may suit a model better. Each is tried only where it could help."""

from toolfix.cli.check.asking import Outcome
from toolfix.core.model import Model

DIRECT, THROUGH = "direct", "through toolfix"

type Results = dict[str, list[Outcome]]  # for each way of asking, in the order of the probes


def _passed(outcomes: list[Outcome]) -> set[int]:
    return {index for index, outcome in enumerate(outcomes) if not outcome.problem}


def worth_trying(model: Model, results: Results, settings: list[str]) -> list[str]:
    """An option that the user has set stays as it is."""
    has_failed = any(outcome.problem for outcome in results[THROUGH])
    is_due = {
        "format=always": has_failed and model.obeys_format and not model.lacks_tools,
        "retries=0": bool(_passed(results[DIRECT]) - _passed(results[THROUGH])),  # toolfix did harm
    }
    chosen = {setting.partition("=")[0] for setting in settings}
    return [each for each in is_due if is_due[each] and f"toolfix_{each.partition('=')[0]}" not in chosen]


def best(results: Results) -> str | None:
    """With so few probes, a remedy must gain one and lose none."""
    passed = {way: _passed(outcomes) for way, outcomes in results.items() if way != DIRECT}
    better = [way for way in passed if passed[way] > passed[THROUGH]]
    return max(better, key=lambda way: len(passed[way]), default=None)


def model_setting(model: str, remedy: str) -> str:
    return f"toolfix_model={model} {remedy}"
