"""Which edits to the code rename the runs of the committed studies, and which edits rename a plugin's."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest
from paths import ROOT

from giof.study.code import tree_digest

#: A process reads each module once, so every state of the code needs its own.
SCORINGS = """
import json, sys
from pathlib import Path
from giof.study.config import read_config, resolve_config
from giof.study.plan import Plan, freeze

root = Path(sys.argv[1])
folders = {}
for study in ("excerpt", "benchmark", "networks"):
    config = resolve_config(read_config(root / f"configs/{study}.yaml"), root)
    frozen = freeze(config)
    for name, source in frozen["sources"].items():  # As it is with the ready-cut copies.
        source["pin"] = config["sources"][name]["pin"]["prepared"]
    folders |= {f"{study}/{run}": placed.folder for run, placed in Plan(frozen).scorings.items()}
print(json.dumps(folders))
"""


def printed(code, folder, source):
    command = [sys.executable, "-B", "-c", code, str(ROOT)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    return json.loads(printed(SCORINGS, tmp_path_factory.mktemp("empty"), ROOT / "src"))


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(ROOT / "src/giof", tmp_path / "giof", ignore=shutil.ignore_patterns("__pycache__"))


def stale(source, unedited):
    edited = json.loads(printed(SCORINGS, source.parent, source.parent))
    return {run for run, folder in edited.items() if folder != unedited[run]}


def append(path, text="ADDED = 1\n"):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def test_no_edit_to_a_reader_the_fill_a_report_or_a_message_makes_a_committed_run_stale(source, unedited):
    for package in ("data", "filling", "cli", "report", "theory"):
        for path in (source / package).rglob("*.py"):
            append(path)
    append(source / "errors.py", "class OtherError(GiofError):\n    pass\n")
    for path in source.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for start in ('raise GiofError(f"', 'raise GiofError("', 'raise ValueError(f"', 'print(f"'):
            text = text.replace(start, f"{start}Reworded: ")
        path.write_text(text, encoding="utf-8")
    assert stale(source, unedited) == set()


@pytest.mark.parametrize(
    "path", ["experiment/masks.py", "experiment/optimizer.py", "experiment/evaluation.py", "network/channels.py"]
)
def test_an_edit_to_the_experiment_makes_every_run_stale(source, unedited, path):
    append(source / path)
    assert stale(source, unedited) == unedited.keys()


def test_an_edit_to_a_method_makes_its_runs_and_its_variants_stale(source, unedited):
    append(source / "methods/anchored.py")
    assert {run.split("/")[3] for run in stale(source, unedited)} == {"anchored", "no_propagation"}


def test_every_module_that_a_run_loads_is_in_its_fingerprint(tmp_path):
    code = """
import sys
from importlib import import_module
from giof.study.code import closure
from giof.study.config import METHODS

start = ["giof.experiment.training", "giof.experiment.evaluation", *(f"giof.methods.{name}" for name in METHODS)]
before = set(sys.modules)
for name in start:
    import_module(name)
print([name for name in sys.modules.keys() - before - closure(start) if name.startswith("giof")])
"""
    assert printed(code, tmp_path, ROOT / "src") == "[]\n"


@pytest.mark.parametrize(
    "statement",
    [
        "import mypkg.parts",
        "from . import parts",
        "from .parts import SIZE",
        "def later():\n    from mypkg.parts import SIZE",
        "import beside",
    ],
)
def test_a_plugins_digest_follows_its_imports(tmp_path, statement):
    (tmp_path / "mypkg").mkdir()
    (tmp_path / "mypkg/net.py").write_text(f"import torch\n{statement}\n")
    (tmp_path / "mypkg/parts.py").write_text("SIZE = 1\n")
    (tmp_path / "beside.py").write_text("from mypkg import parts\n")
    code = "from giof.study.jobs import Job; print(Job('train', {'imports': ['mypkg.net']}).fingerprint)"
    before = printed(code, tmp_path, ROOT / "src")
    append(tmp_path / "mypkg/parts.py")
    assert printed(code, tmp_path, ROOT / "src") != before


def test_the_digest_of_code_is_pinned_and_sees_only_what_runs():
    code = 'def f(x, *, y=None):\n    """Words."""\n    return {**x, 1: f"{y!r:>{x}} é"}[1:]  # More.\n'
    digest = tree_digest(ast.parse(code))
    assert digest[:16] == "082ee3f13af8be1f"
    assert digest == tree_digest(ast.parse(code.replace("Words", "Other").replace("More", "").replace("1: ", "1:")))
    for edit in [("None", "0"), ("1:]", ":1]"), ("é", "")]:
        assert digest != tree_digest(ast.parse(code.replace(*edit)))
