from collections import Counter

import pytest

from his_gpt_core.corpus.rooms.furnishing import ROOM_KINDS
from his_gpt_core.query.needs import known_needs
from his_gpt_core.world.activities import ACTIVITY_TABLE, inflections
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.kinds import FORMS, KINDS, Kind, facts_about, family_of, kind_of
from his_gpt_core.world.tables import read_table


def test_no_word_names_two_kinds():
    names = Counter(name for kind in KINDS.values() for name in (kind.name, *kind.synonyms))
    assert [name for name, count in names.items() if count > 1] == []


def test_each_generated_label_names_the_kind_that_it_stands_under():
    for kind in KINDS.values():
        assert {kind_of(form.label) for form in kind.forms} <= {kind.name}


def test_each_form_can_be_made_and_placed():
    for form in FORMS.values():
        assert form.builder or form.meshes, form.name
        assert set(form.rooms) <= set(ROOM_KINDS), form.name
        assert all(0 < low <= high for low, high in (form.width_m, form.depth_m, form.height_m))


def test_activities_refer_only_to_what_exists():
    for row in ACTIVITY_TABLE.values():
        assert {*row.also_counts, row.annotated_as or row.name} <= set(ACTIVITY_TABLE), row.name
        assert row.need in known_needs(), row.name


def test_a_label_finds_its_row_and_family():
    assert facts_about("leather couches").uses == ("sit",)
    assert facts_about("unicorn") == Kind("unicorn")
    assert family_of("kitchen counter") == family_of("wardrobe") == "cabinet"
    assert family_of("unicorn") == "unicorn"


def test_an_activitys_words_follow_from_its_first_verb():
    row = ACTIVITY_TABLE["put down"]
    assert (row.ongoing, row.past) == ("putting something down", "put something down")
    assert row.cue_word == "putting"
    assert inflections("eat/eating/ate/eaten up") == ["eat up", "eating up", "ate up", "eaten up"]
    with pytest.raises(HisError, match="four forms"):
        inflections("juggle")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [("{synonym: [lyre]}", "synonym"), ("{uses: [play]}", "unknown use 'play'")],
)
def test_a_mistaken_row_is_refused_by_name(tmp_path, fields, cause):
    (tmp_path / "kinds.yaml").write_text(f"harp: {fields}")
    with pytest.raises(HisError, match=f"kinds.yaml, row 'harp'.*{cause}"):
        read_table(tmp_path / "kinds.yaml", Kind)
