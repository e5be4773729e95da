"""What a column's name says about whether it identifies subjects."""

from functools import lru_cache
from typing import Literal, TypeAlias

from bench.dataset.identifiers import AXIS_WORDS, has_id_name, name_words

NameKind: TypeAlias = Literal["subject", "id", "category", "measure", ""]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SUBJECTS = _set(
    "subject subj sub patient pat pt participant person individual indiv respondent volunteer "
    "user customer cust client member account employee worker student pupil child infant baby "
    "mother mom household hh player athlete speaker talker author writer driver donor visitor "
    "borrower animal rat mouse chick cow pig dog horse bird herd litter firm company device"
)
_ID_SUFFIXES = _set("id uuid guid key no nr num number code name ref hash idx index")
_ID_NAMES = _set("pid sid uid cid mrn ssn usubjid idnum idcode idno ident identifier")
# These are categories even with "id" after them.
_CATEGORIES = _set(
    "type category cat class kind status state province region country county city town district "
    "zone area neighborhood neighbourhood zip zipcode postcode department dept division industry "
    "sector occupation occ job education educ language currency colour color brand make model "
    "manufacturer genre channel source method level grade tier segment plan race ethnicity "
    "religion gender sex species breed diagnosis reason origin dest destination carrier weather"
)
_OCCASIONS = AXIS_WORDS - _set("temp temperature depth distance height speed size") | _set(
    "t visit wave round trial session occasion follow followup measurement rep replicate"
)
_MEASURES = _OCCASIONS | AXIS_WORDS | _set("count total amount price income score rate")
_MEASURES |= _set("weight wt wgt wght")
# These repeat where files were joined, or where they count the rows within a group.
_COUNTERS = _set("row rownames index idx unnamed line")


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> NameKind:
    """As patient_id, route_id, state_id and year are; "" where the name says nothing."""
    words = name_words(name)
    if {*words} <= _COUNTERS:
        return ""
    if len(words) == 1 and words[0] not in _ID_NAMES:  # patientid, subjno
        ends = (
            end for end in _ID_SUFFIXES if words[0].removesuffix(end) in _SUBJECTS | _CATEGORIES
        )
        if end := next((end for end in ends if words[0].endswith(end)), ""):
            words = [words[0].removesuffix(end), end]
    nouns = [word for word in words if word not in _ID_SUFFIXES]
    is_id = has_id_name(name) or words[-1] in _ID_NAMES
    # "Patient no." is a subject; "no. of patients" and "patient age" are not.
    is_labelled = is_id or (words[-1] in _ID_SUFFIXES and "of" not in words)
    if nouns and nouns[-1] in _SUBJECTS and (is_labelled or len(words) == 1):
        return "subject"
    if nouns and nouns[-1] in _CATEGORIES:
        return "category"
    if is_id:
        return "id"
    return "measure" if _MEASURES & {word.removesuffix("s") for word in words} else ""


def is_named(name: str) -> bool:
    """Whether it is the name of an identifier, or of a kind of subject."""
    return kind_of_name(name) in ("subject", "id")


def is_occasion(name: str) -> bool:
    """Whether it could number a subject's rows, as a year or a visit does."""
    return bool(_OCCASIONS & {word.removesuffix("s") for word in name_words(name)})
