"""Whether a cheque is unaltered and physically whole."""

from chequefields.checks.base import CheckDefinition
from chequefields.results import Check, Cheque

NOT_ALTERED = CheckDefinition("not_altered", 85)
INTACT = CheckDefinition("intact", 33)


def check_not_altered(cheque: Cheque) -> Check:
    return NOT_ALTERED.from_flag(
        None if cheque.altered is None else not cheque.altered,
        passed="No strike-through, overwriting or correction fluid was found.",
        failed="The payee or an amount is struck out, overwritten or painted over.",
        unknown="An alteration was not ruled out: a field may be corrected, struck out or partly hidden.",
    )


def check_intact(cheque: Cheque) -> Check:
    if cheque.intact is None and any(issue.code == "overlapping" for issue in cheque.quality_issues):
        # The return code is for a mutilated cheque, which an overlap is not.
        return Check(
            INTACT.name, "unknown", "Another cheque overlaps this one, so a field may be the other's."
        )
    return INTACT.from_flag(
        cheque.intact,
        passed="No tear or overlapping cheque was found.",
        failed="The cheque is torn.",
        unknown="A tear was not ruled out.",
    )
