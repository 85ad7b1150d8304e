from his_gpt_core.answering.parsing.mentions import mentions_in


def test_the_longest_name_wins_and_verbs_are_not_objects():
    kinds = [kind for *_, kind in mentions_in("Light the lamps by the TV stand")]
    assert kinds == ["lamp", "tv stand"]
