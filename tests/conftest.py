import pytest

from motivic.cli import main


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOTIVIC_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MOTIVIC_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and gives its output or, if it is to fail, its error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """A folder of 24 different tunes of eight bars, in three formats."""
    import motivic

    folder = tmp_path_factory.mktemp("songs")
    for index, tune in enumerate(motivic.sample(n=24, bars=8, key="G", seed=0)):
        tune.write(folder / f"song {index}.{('mid', 'abc', 'musicxml')[index % 3]}")
    return folder
