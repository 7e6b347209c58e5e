"""A model on disk: a NumPy archive of plain arrays and one JSON text. Nothing in it is pickled, or run."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import xgboost
from scipy.sparse import csr_array
from torch import nn

from giof.errors import GiofError
from giof.filling.backtest import Verdict
from giof.filling.estimates import WINDOW
from giof.filling.model import Model
from giof.filling.scaling import Scaling
from giof.methods import anchored, lookup, trees
from giof.methods._evidence import Evidence
from giof.methods._interface import Setup
from giof.network.geometry import Geometry

FORMAT = 1
_UNREADABLE = OSError, EOFError, zlib.error, zipfile.BadZipFile
_MALFORMED = ValueError, LookupError, TypeError, RuntimeError, AttributeError
Arrays = Mapping[str, np.ndarray]
_LEARNERS: dict[str, Callable[[Setup], nn.Module]] = {"trees": trees.build, "anchored": anchored.build}


def save_model(model: Model, path: Path) -> None:
    verdict, neighbours = model.verdict, model.neighbours.tocoo()
    about = {"format": FORMAT, "ids": list(model.ids), "step": str(model.step), "missing": model.missing}
    about |= {"methods": list(model.methods), "backtest": verdict.table.reset_index().to_dict("list")}
    groups: dict[str, Arrays] = {  # These keys are part of the format.
        "units": vars(model.scaling),
        "neighbours": {"row": neighbours.row, "column": neighbours.col, "weight": neighbours.data},
        "sensors": dict(model.geometry.sensors.items()),
        "edges": dict(model.geometry.edges.items()),
        "sizers": {
            str(n): np.frombuffer(error_model.save_raw("ubj"), np.uint8)
            for n, error_model in enumerate(verdict.error_models)
        },
    }
    arrays = {"known": model.known, "habits": model.habits, "factors": verdict.factors}
    arrays |= {
        f"{group}.{name}": np.asarray(array) for group, members in groups.items() for name, array in members.items()
    }
    for name, method in model.methods.items():  # The learners have their evidence in common.
        arrays |= {_key(name, key): tensor.numpy() for key, tensor in method.state_dict().items()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("about.json", json.dumps(about))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def load_model(path: str | os.PathLike[str]) -> Model:
    if not Path(path).is_file():
        raise GiofError(f"{path}: there is no such file; check the path")
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read("about.json"))
            if about["format"] > FORMAT:
                raise GiofError(f"{path} has format {about['format']}, from a newer giof; upgrade to read it")
            names = (name for name in archive.namelist() if name.endswith(".npy"))
            arrays = {name[:-4]: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names}
        return _restored(about, arrays)
    except GiofError:
        raise
    except (*_UNREADABLE, *_MALFORMED):
        raise GiofError(f"{path}: it is damaged, or is no model that giof fill saved") from None


def _restored(about: dict, arrays: Arrays) -> Model:
    ids, known, links = pd.Index(about["ids"], dtype=str), arrays["known"], _group(arrays, "neighbours")
    neighbours = csr_array((links["weight"], (links["row"], links["column"])), ((~known).sum(), known.sum()))
    geometry = Geometry(pd.DataFrame(_group(arrays, "sensors"), ids[known]), pd.DataFrame(_group(arrays, "edges")))
    error_models = [xgboost.Booster(model_file=bytearray(raw)) for raw in _group(arrays, "sizers").values()]
    verdict = Verdict(pd.DataFrame(about["backtest"]).set_index("kind"), arrays["factors"], error_models)
    with torch.random.fork_rng(devices=[]):
        methods = _methods(about["methods"], geometry, arrays)
    step, scaling = pd.Timedelta(about["step"]), Scaling(**_group(arrays, "units"))
    return Model(ids, step, about["missing"], scaling, known, neighbours, geometry, methods, arrays["habits"], verdict)


def _methods(names: list[str], geometry: Geometry, arrays: Arrays) -> dict[str, nn.Module]:
    """Each is built on a history of one row, and then given its own tables."""
    history = pd.DataFrame(np.zeros((1, geometry.size), np.float32), pd.DatetimeIndex(["2000-01-01"]))
    setup = Setup(geometry, history, 1.0, WINDOW, 0)
    methods = {"lookup": lookup.build(setup)}
    _replace_buffers(methods["lookup"], _group(arrays, "lookup"))
    if learners := [name for name in names if name != "lookup"]:
        evidence = Evidence.of(setup)
        _replace_buffers(evidence, _group(arrays, "evidence"))
        evidence.analogs.link(evidence.peers)
    for name in learners:
        method = methods[name] = _LEARNERS[name](setup)
        method.load_state_dict({key: torch.from_numpy(arrays[_key(name, key)]) for key in method.state_dict()})
    return methods


def _replace_buffers(module: nn.Module, arrays: Arrays) -> None:
    """`load_state_dict` would refuse their other shapes."""
    for key in module.state_dict():
        owner, _, name = key.rpartition(".")
        module.get_submodule(owner).register_buffer(name, torch.from_numpy(arrays[key]))


def _key(method: str, key: str) -> str:
    return key if key.startswith("evidence.") else f"{method}.{key}"


def _group(arrays: Arrays, group: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(f"{group}."): array for name, array in arrays.items() if name.startswith(f"{group}.")}
