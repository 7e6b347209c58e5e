"""Downloads through the real workflow, from a server on loopback."""

import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
import yaml
from project import TINY

from giof.study.pointers import folder_md5, md5

PREPARED = "results/tiny/runs/own/prepared/*/readings.parquet"
ONLY_THE_DATA = ("--until", "prepare")
PLACES = {"readings": "data", "locations": "data/graphs", "distances": "data/graphs"}


def prepared(project):
    return {path.read_bytes() for path in project.folder.glob(PREPARED)}


def point_at(project, port):
    files = {
        role: {
            "url": f"http://127.0.0.1:{port}/{role}.csv",
            "checksum": f"md5:{hashlib.md5((project / f'own/{role}.csv').read_bytes()).hexdigest()}",
        }
        for role in PLACES
    }
    project.configure(sources={"own": TINY["sources"]["own"] | files})


def test_downloaded_files_survive_an_offline_forceall_and_a_mismatch(fresh, built):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=fresh / "own")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(fresh, server.server_port)
        fresh.snakemake(*ONLY_THE_DATA)
        server.shutdown()
    assert prepared(fresh) == prepared(built)
    before = fresh.snapshot("data")
    assert {path.name for path in before} == {"graphs", "readings.csv", "locations.csv", "distances.csv"}
    fresh.snakemake(*ONLY_THE_DATA, "--forceall")
    assert fresh.snapshot("data") == before

    (fresh / "data/readings.csv").write_text("my own notes")
    before = fresh.snapshot("data")
    assert "data/readings.csv: its checksum is" in fresh.snakemake(*ONLY_THE_DATA, "--forceall", fails=True)
    fresh.snakemake("--delete-all-output")
    assert fresh.snapshot("data") == before


@pytest.mark.long
def test_without_a_network_the_error_names_the_files_and_the_theory_is_still_made(fresh):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_at(fresh, closed.getsockname()[1])
        screen = fresh.snakemake(fails=True)
    assert all(f"{folder}/{role}.csv  from http" in screen for role, folder in PLACES.items())
    assert "`make demo` needs no download" in screen
    assert not [path for path in (fresh / "data").rglob("*") if path.is_file()]
    assert {path.stem for path in (fresh / "figures/tiny").iterdir()} == {"figure1", "figure3", "figure4"}
    assert {path.stem for path in (fresh / "results/tiny/tables").iterdir()} == {"table2", "table3"}


def test_a_path_that_leads_nowhere_is_named_and_the_prepared_copy_stays(project):
    project.configure(sources={"own": TINY["sources"]["own"] | {"readings": "own/typo.csv"}})
    assert "there is no file own/typo.csv" in project.snakemake(fails=True)
    assert prepared(project)


@pytest.mark.long
def test_dvc_accepts_a_pointer_written_from_checksums_and_sees_only_the_readings(fresh):
    fresh.git("init")
    (fresh / "data/graphs").mkdir(parents=True)
    for name in ("PEMS-BAY.csv", "METR-LA.csv", "notes.txt", "graphs/distances.csv"):
        (fresh / f"data/{name}").write_text(name)
    stand_ins = folder_md5({name: md5(fresh / f"data/{name}") for name in ("PEMS-BAY.csv", "METR-LA.csv")})
    fresh.edit("data.dvc", yaml.safe_load((fresh / "data.dvc").read_text())["outs"][0]["md5"], stand_ins)
    fresh.run("dvc", "commit", "data.dvc")
    assert stand_ins in (fresh / "data.dvc").read_text()
    fresh.run("dvc", "status", "--quiet", "data.dvc")
    (fresh / "data/METR-LA.csv").write_text("cut short")
    fresh.run("dvc", "status", "--quiet", "data.dvc", fails=True)
    fresh.run("dvc", "commit", "data.dvc", fails=True)
    assert stand_ins in (fresh / "data.dvc").read_text()


def test_an_agency_s_daily_long_files_give_the_same_data_set_as_one_wide_table(fresh, built):
    wide = pd.read_csv(fresh / "own/readings.csv", index_col=0, parse_dates=True).rename_axis("when", axis=0)
    rows = wide.rename_axis(columns="loop").stack().rename("mph").reset_index().eval("observed = 100 * (mph > 0)")
    for day, own in rows.groupby(rows["when"].dt.day):
        own.to_csv(fresh / f"own/day{day}.csv.gz", index=False, sep=";")
    options = {"readings": "own/day*.csv.gz", "id": "loop", "value": 3, "valid": "observed>=50", "missing": None}
    fresh.configure(sources={"own": TINY["sources"]["own"] | options})
    fresh.snakemake(*ONLY_THE_DATA)
    assert prepared(fresh) == prepared(built)
