import stat

from his_gpt_ros.common.home import file_in_home


def test_a_new_or_empty_home_becomes_private_and_one_in_use_stays_as_it_is(tmp_path):
    for name in ("empty", "shared"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    (tmp_path / "shared/notes.txt").touch()
    for name, mode in (("new/home", 0o700), ("empty", 0o700), ("shared", 0o755)):
        assert file_in_home(str(tmp_path / name), "map") == str(tmp_path / name / "map")
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == mode
