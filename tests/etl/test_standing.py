"""Each format's marks give a translation its standing."""

import re

import pytest

from dbics.etl.formats.po_entries import read_entries
from dbics.etl.formats.xliff_marks import machine_marks, read_marks

MARKS = {
    "approved": [
        "",
        "state=translated",
        "state=translated state-qualifier=leveraged-tm",
        "state=signed-off state-qualifier=leveraged-mt",
        "state=needs-review-translation approved=yes",
        "state=reviewed subState=dbics:needs-review",
        "state=x-checked",
        "conf=Translated origin=mt",
        "conf=ApprovedSignOff state=needs-review-translation state-qualifier=mt-suggestion",
        "mq:status=ManuallyConfirmed",
        "mq:status=Proofread",
        "m:confirmed=2 m:trans-origin=mt",
        "translation_status=finished translation_type=machine_translation",
        "other:status=done other:origin=web",
    ],
    "draft": [
        "state=new",
        "state=initial",
        "state=needs-review-l10n",
        "state=x-needs-review",
        "state=translated approved=no",
        "state=translated subState=tool:not_proofed",
        "state-qualifier=fuzzy-match",
        "conf=Draft origin=tm",
        "origin=interactive",
        "mq:status=PreTranslated",
        "mq:status=PartiallyEdited",
        "m:confirmed=0 m:trans-origin=tm",
        "translation_status=pending",
    ],
    "machine-made": [
        "state=needs-review-translation state-qualifier=mt-suggestion",
        "state=translated state-qualifier=leveraged-mt",
        "state=translated subState=dbics:needs-review",
        "state=translated subState=tool:mt",
        "state=translated comment=dbics:needs-review",
        "conf=Draft origin=nmt",
        "origin=mt",
        "mq:status=MachineTranslated",
        "m:confirmed=0 m:trans-origin=mt",
        "translation_type=machine_translation",
    ],
    "rejected": [
        "state=x-rejected",
        "state=final state-qualifier=rejected-inaccurate",
        "state=reviewed subState=tool:rejected",
        "conf=RejectedTranslation",
        "conf=RejectedSignOff approved=yes",
        "mq:status=Rejected",
        "mq:status=ManuallyConfirmed state-qualifier=rejected-grammar",
    ],
}


def attributes(text):
    return dict(re.findall(r"(\S+)=(\S+)", text))


@pytest.mark.parametrize(
    ("marks", "standing"), [(marks, standing) for standing in MARKS for marks in MARKS[standing]]
)
def test_xliff_marks_give_a_standing(marks, standing):
    assert read_marks(attributes(marks)).standing == standing


@pytest.mark.parametrize(
    "marks", [*MARKS["approved"], "conf=RejectedSignOff", "mq:status=Rejected"]
)
def test_no_earlier_mark_approves_what_a_machine_then_wrote(marks):
    earlier = attributes(marks)
    target = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
    assert read_marks(earlier | machine_marks(earlier), target).standing == "machine-made"


def test_each_tools_lock_is_seen():
    for marks in ["locked=true", "mq:locked=locked", "m:locked=true", "lock_status=locked"]:
        assert read_marks(attributes(marks)).is_locked
    assert not read_marks(attributes("m:locked=false")).is_locked


def test_a_copy_is_a_translation_unless_its_segment_is_unstarted():
    assert read_marks({"state": "new"}).lacks_translation("Taxi", "Taxi ")
    assert not read_marks({"state": "new"}).lacks_translation("Cab", "Taxi")
    assert not read_marks({}).lacks_translation("Taxi", "Taxi")
    assert read_marks({}).lacks_translation("Taxi", " ")


def test_a_po_entry_is_a_machines_until_its_fuzzy_flag_is_removed():
    def first_entry(text):
        return next(read_entries("a.po", text.splitlines(keepends=True)))

    entry = first_entry('\n# Mine\n#: a.c:1\nmsgid "a"\nmsgstr "b"\n')
    entry.mark_machine_made("\n")
    entry.mark_machine_made("\n")
    marked = entry.spell()
    assert marked.startswith("\n# Mine\n# Machine-translated by dbics\n#: a.c:1\n#, fuzzy\nmsgid")
    assert first_entry(marked).standing == "machine-made"
    assert first_entry(marked.replace("#, fuzzy\n", "")).standing == "approved"
    assert first_entry('#, fuzzy\nmsgid "a"\nmsgstr "b"').standing == "draft"
