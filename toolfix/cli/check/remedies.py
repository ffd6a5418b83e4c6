"""Options that may suit a model better. Each is tried only where it could help."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from toolfix.cli.check.asking import Outcome
from toolfix.core.model import Model

DIRECT, THROUGH = "direct", "through toolfix"

type Results = dict[str, list[Outcome]]  # for each way of asking, in the order of the probes


def _passed(outcomes: list[Outcome]) -> set[int]:
    return {index for index, outcome in enumerate(outcomes) if not outcome.problem}


def _constraint_could_help(model: Model, results: Results) -> bool:
    return model.obeys_format and not model.lacks_tools and any(each.problem for each in results[THROUGH])


def _toolfix_did_harm(model: Model, results: Results) -> bool:
    return bool(_passed(results[DIRECT]) - _passed(results[THROUGH]))


@dataclass(frozen=True, slots=True)
class Remedy:
    option: str
    value: str
    is_due: Callable[[Model, Results], bool]


REMEDIES = (Remedy("format", "always", _constraint_could_help), Remedy("retries", "0", _toolfix_did_harm))


def worth_trying(model: Model, results: Results, settings: list[str]) -> Iterator[str]:
    """An option that the user has set stays as it is."""
    chosen = {setting.partition("=")[0] for setting in settings}
    for remedy in REMEDIES:
        if f"toolfix_{remedy.option}" not in chosen and remedy.is_due(model, results):
            yield f"{remedy.option}={remedy.value}"


def best(results: Results) -> str | None:
    """With so few probes, a remedy must gain one and lose none."""
    passed = {way: _passed(outcomes) for way, outcomes in results.items() if way != DIRECT}
    better = [way for way in passed if passed[way] > passed[THROUGH]]
    return max(better, key=lambda way: len(passed[way]), default=None)


def model_setting(model: str, remedy: str) -> str:
    return f"toolfix_model={model} {remedy}"
