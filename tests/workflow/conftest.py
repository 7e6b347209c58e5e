import pytest
from filelock import FileLock
from project import Project


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """The tiny study, run once for all test processes in a folder with no git. Tests must leave it as it is."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    project = Project(shared / "a built study")
    with FileLock(shared / "built.lock"):
        if not project.folder.exists():
            (shared / "screen.txt").write_text(Project.create(project.folder).snakemake())
    assert (shared / "screen.txt").exists(), "the tiny study failed; see the first error"
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "copy")


@pytest.fixture
def fresh(tmp_path):
    return Project.create(tmp_path / "fresh")
