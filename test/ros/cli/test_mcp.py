from mcp_client import called, error_of

WATCH = 'watch(doing("fall"))'


def test_the_nodes_are_read_only_by_default(seated):
    tools, (sat, no_date, watch, order, asked, asked_to_watch) = called(
        "his_gpt_ros",
        ["--namespace", "home"],
        ("query", 'ever(doing("sit"))'),
        ("query", 'ever(doing("sit"), day("02-31"))'),
        ("query", WATCH),
        ("query", "order(approach())"),
        ("ask", "Is there a sofa?"),
        ("ask", "Tell me if he falls"),
    )
    assert tools["query"].annotations.read_only_hint
    assert sat.structured_content["value"] is True
    assert "there is no date" in error_of(no_date)
    assert all("read-only" in error_of(each) for each in (watch, order, asked_to_watch))
    assert asked.structured_content["value"] is True
    assert seated.client.watches() == []


def test_a_flag_allows_watches(seated):
    arguments = ["--namespace", "home", "--allow-effects"]
    tools, (watch, asked) = called(
        "his_gpt_ros", arguments, ("query", WATCH), ("ask", "Is there a sofa?")
    )
    (added,) = seated.client.watches()
    seated.client.remove_watch(added.name)
    assert not tools["query"].annotations.read_only_hint
    assert (watch.is_error, added.condition) == (False, 'doing("fall")')
    assert asked.structured_content["value"] is True
