"""Decides, as soon as a block is read, whether it is held for the verdict or is ordinary text."""

from toolfix.arguments.toolset import Toolset
from toolfix.core import envelope
from toolfix.core.settings import RecoverMode
from toolfix.literals.failures import Unusable
from toolfix.recover.formats import plain_json
from toolfix.recover.held import Held
from toolfix.recover.intent import markup_lead_in
from toolfix.recover.intent.lead_in import AN_EXAMPLE
from toolfix.recover.intent.standing import INDENTED, MEANT, Intent, Standing
from toolfix.recover.intent.surroundings import Spot
from toolfix.recover.syntax.blocks import Block

_NOT_MARKED = Standing(Intent.SHOWN, "only the mode all takes an untagged call after prose")
_IN_VALUE = "it is inside a value of another call"
_NOT_STRICT = "the mode strict takes only a whole reply of {name, arguments}"


class Admission:
    def __init__(self, held: Held, tools: Toolset, mode: RecoverMode) -> None:
        self._held = held
        self._tools = tools
        self._mode = mode

    def check_name(self, name: str, spot: Spot, *, leading: bool) -> None:
        """Raises as soon as untagged text is known to be no call, so that the rest of it is not held."""
        # Beside a call, an unknown name is read to its end: it must not pass for prose.
        if not self._held.adjacent:
            self._tools.require(name)
            standing = spot.sign_of_showing or self._untagged_standing(spot, leading)
            if standing.intent is Intent.SHOWN:
                raise Unusable(standing.rule)

    def admit(self, block: Block, spot: Spot, *, leading: bool) -> bool:
        """Sets the standing of a block that is admitted, and the failure of one that is not."""
        is_broken_call = block.left_arguments_open and any(map(self._tools.find, block.names))
        if not (block.calls or block.tagged or is_broken_call):
            return False
        if spot.in_value:
            block.failure, block.cut, block.left_arguments_open = Unusable(_IN_VALUE), False, True
            return False
        if self._mode == "strict" and not self._is_strict(block, spot, leading):
            block.failure, block.cut = Unusable(_NOT_STRICT), False
            return False
        block.before, block.standing = spot.before, self._standing(block, spot, leading)
        if block.standing == MEANT and self._is_indented(block, spot):
            block.standing = INDENTED
        if block.standing.intent is Intent.SHOWN and not block.tagged:
            block.failure, block.cut = Unusable(block.standing.rule), False
            return False
        return True

    def _standing(self, block: Block, spot: Spot, leading: bool) -> Standing:
        previous = self._held.adjacent
        # A quotation goes on over the next calls, up to a blank line.
        if previous and previous.standing.intent is Intent.SHOWN and spot.behind.count("\n") < 2:
            return previous.standing
        if sign := spot.sign_of_showing:
            return sign
        if block.tagged:
            return self._markup_standing(block, spot, leading)
        standing = previous.standing if previous else self._untagged_standing(spot, leading)
        return block.standing if standing == MEANT else standing

    def _markup_standing(self, block: Block, spot: Spot, leading: bool) -> Standing:
        if leading:
            return MEANT
        if block.is_broken and spot.follows_open_quote:  # the end of that value is what broke it
            return Standing(Intent.SHOWN, _IN_VALUE)
        previous = self._held.adjacent
        if previous and previous.tagged and previous.standing == MEANT:
            return MEANT
        standing = markup_lead_in.judge(spot.prose)
        is_broken_example = block.failure and standing == markup_lead_in.AN_EXAMPLE
        return AN_EXAMPLE if is_broken_example else standing

    def _is_indented(self, block: Block, spot: Spot) -> bool:
        """Models indent real calls too, so this only raises a doubt."""
        previous = self._held.adjacent
        goes_on = previous is not None and previous.standing == INDENTED and bool(spot.line)
        return goes_on or (spot.is_indented and not block.fenced)

    def _untagged_standing(self, spot: Spot, leading: bool) -> Standing:
        if leading:
            return MEANT
        return spot.lead_in if self._mode == "all" else _NOT_MARKED

    def _is_strict(self, block: Block, spot: Spot, leading: bool) -> bool:
        if self._held.blocks or not leading:
            self._held.drop("the mode strict takes only one call")
            return False
        if block.form is not plain_json.FORM or block.wrapper is not None:
            return False
        is_envelope = block.calls[0].format == envelope.FORMAT if block.calls else block.tagged
        return is_envelope or (
            block.is_strict_json and not (spot.after_markup or block.tagged or block.fenced)
        )
