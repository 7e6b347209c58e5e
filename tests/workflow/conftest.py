import pytest
from filelock import FileLock
from project import Project


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Gives a function that makes a project once for all test processes. Tests must leave it as it is.

    `make` is handed a folder that does not exist yet. What it returns is kept in the project's `screen.txt`.
    """
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def made(name, make):
        project = Project(shared / name)
        with FileLock(shared / f"{name}.lock"):
            if not project.folder.exists():
                screen = make(project.folder)
                (project / "screen.txt").write_text(screen, encoding="utf-8")
        assert (project / "screen.txt").exists(), f"{name} failed; see the first error"
        return project

    return made


@pytest.fixture(scope="session")
def built(once):
    """The tiny study, finished in a folder with no git. Its data are pinned, as those of the committed studies are."""

    def make(folder):
        project = Project.create(folder)
        project.pin()
        return project.snakemake("--quiet", "rules", "host")

    return once("a built study", make)


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "copy")


@pytest.fixture
def clone(built, tmp_path):
    return built.clone(tmp_path / "clone")


@pytest.fixture
def fresh(tmp_path):
    return Project.create(tmp_path / "fresh")
