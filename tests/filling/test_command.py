"""The command, with the recipes of docs/recipes.md on small files in each agency's layout."""

import gzip
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from paths import ROOT

from giof.cli import main
from giof.filling import command

TIMES = pd.date_range("2024-03-01 23:00", periods=8, freq="15min")
SPEEDS = "time;a;b\n" + "".join(f"{time:%d.%m.%Y %H:%M};6{n},5;5{n}\n" for n, time in enumerate(TIMES) if n != 3)
FILL = "giof fill speeds.csv --sensors sensors.csv --dayfirst true -o out.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "speeds.csv").write_text(SPEEDS)
    (tmp_path / "sensors.csv").write_text("id,x,y\nb,0,0\na,0,1\n")
    return tmp_path


def run(line):
    try:
        return main(shlex.split(line.replace("\\\n", ""))[1:])
    except SystemExit as end:
        return end.code


def documented(page, word):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    return next(block for block in blocks if word in block)


def test_the_output_is_the_input_with_its_gaps_filled(folder, capsys):
    assert run(f"{FILL} --save-model model.npz") == 0
    lines = (folder / "out.csv").read_text().splitlines()
    time, a, b = lines.pop(4).split(";")
    assert time == "01.03.2024 23:45"
    assert [float(value.replace(",", ".")) for value in (a, b)] == pytest.approx([63.5, 53], abs=0.2)
    assert lines == SPEEDS.splitlines()
    assert f"{time};a;{a};;;lookup;short, all silent;1" in (folder / "out.cells.csv").read_text()
    assert "b;0,125;0,25;0;0;False" in (folder / "out.health.csv").read_text()
    assert (folder / "out.gaps.png").read_bytes().startswith(b"\x89PNG")
    assert "Read 2 sensors from 2024-03-01 23:00:00 to 2024-03-02 00:45:00, every 15 min" in capsys.readouterr().out
    assert run("giof fill speeds.csv --dayfirst true --model model.npz -q -o again.csv") == 0
    assert (folder / "again.csv").read_text() == (folder / "out.csv").read_text()
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        (FILL.replace(" --dayfirst true", ""), SPEEDS, "speeds.csv, line 2, .*set --dayfirst to true or false"),
        (FILL, re.sub(";5[124]\n", ";0\n", SPEEDS.replace("02.03.2024 00:00", "01.03.2024 23:45")),
         "'b' reads 0 for 3 steps .*--missing 0 if .* --missing none"),
        (FILL, SPEEDS + "01.03.1970 00:00;1;2\n", "line 9, .*away from the other rows"),
        (FILL, SPEEDS.replace(";b", ";c"), "sensors.csv: 1 of the 2 .* 'c'.*--unlocated"),
        (FILL, re.sub(r";[\d,]+;\d+", ";;", SPEEDS), "there is no reading"),
        (FILL.replace("out.csv", "./speeds.csv"), SPEEDS, "never overwritten"),
        (f"{FILL} --save-model sensors.csv", SPEEDS, "never overwritten"),
        (FILL.replace("out.csv", "nowhere/out.csv"), SPEEDS, "there is no folder"),
        (FILL.replace("out.csv", "out.h5"), SPEEDS, "must end in"),
        (FILL.replace("--sensors sensors.csv", ""), SPEEDS, "set --sensors"),
        (f"{FILL} --max-gap 12", SPEEDS, "--max-gap takes a length of time"),
        (f"{FILL} --duplicates sum", SPEEDS, "invalid choice"),
    ],
)  # fmt: skip
def test_bad_input_gets_one_line_and_leaves_no_file(folder, capsys, line, text, message):
    (folder / "speeds.csv").write_text(text)
    assert run(line) > 0
    printed = capsys.readouterr()
    assert re.fullmatch(f"giof.*{message}.*\n", printed.out + printed.err)
    assert sorted(path.name for path in folder.iterdir()) == ["sensors.csv", "speeds.csv"]
    assert (folder / "speeds.csv").read_text() == text


def test_a_full_disk_leaves_the_earlier_output(folder, monkeypatch, capsys):
    def write(frame, separator, decimal, path):
        path.write_text("part")
        if "health" in path.name:
            raise OSError(28, "No space left on device")

    (folder / "out.csv").write_text("earlier")
    monkeypatch.setattr(command, "write_table", write)
    assert run(f"{FILL} -q") == 1
    assert capsys.readouterr().err == "giof: out.csv: cannot be written (No space left on device)\n"
    assert (folder / "out.csv").read_text() == "earlier"
    assert len(list(folder.iterdir())) == 3


def test_each_output_is_drafted_once(monkeypatch):
    moved = []
    replace = Path.replace

    def note_and_replace(draft, target):
        moved.append(target.name)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", note_and_replace)
    assert run(f"{FILL} -q --save-model model.npz") == 0
    assert moved == ["out.csv", "out.cells.csv", "out.health.csv", "out.gaps.png", "model.npz"]


def filled(sensor):
    return pd.read_csv("filled.cells.csv", sep=None, engine="python", dtype=str).query("sensor == @sensor")


def test_the_caltrans_recipe(folder):
    for day, times in pd.Series(pd.date_range("2024-03-01 23:40", periods=8, freq="5min")).groupby(lambda n: n // 4):
        rows = []
        for n, time in times.items():
            lanes, seen = ",10,40,.03,65,1,,,,,0", 0 if n == 5 else 100
            rows.append(
                f"{time:%m/%d/%Y %H:%M:%S},400001,4,101,N,ML,.4,50,{seen},200,.04,{9 if n == 5 else 60 + n}{lanes}"
            )
            rows.append(f"{time:%m/%d/%Y %H:%M:%S},400002,4,101,N,OR,,10,100,20,.01,{lanes}")
            rows.append(f"{time:%m/%d/%Y %H:%M:%S},400003,4,101,N,ML,.4,50,75,200,.04,{50 + n}.5{lanes * 2}")
        (folder / f"d04_text_station_5min_2024_03_0{day + 1}.txt.gz").write_bytes(
            gzip.compress("\n".join(rows).encode())
        )
    stations = [f"40000{n}\t101\tN\t37.{n}\t-121.9\tML\tFirst St, north" for n in (1, 2, 3)]
    stations = ["ID\tFwy\tDir\tLatitude\tLongitude\tType\tName", *stations, "400009\t101\tS\t\t\tML\tUnbuilt"]
    (folder / "d04_text_meta_2024_02_01.txt").write_text("\n".join(stations))
    assert run(documented("docs/recipes.md", "d04_text")) == 0
    assert filled("400001")[["timestamp", "value"]].to_numpy().tolist() == [["03/02/2024 00:05:00", "65"]]
    assert pd.read_csv("filled.csv").groupby("sensor").size().to_dict() == {400001: 8, 400003: 8}


def test_the_webtris_recipe(folder):
    rows = ["Site Name,Report Date,Time Period Ending,Time Interval,0 - 520 cm,Avg mph,Total Volume"]
    for site in ("M9/1000A", "M9/1004A"):
        for n, time in enumerate(TIMES + pd.Timedelta("14min")):
            time, speed = time - pd.Timedelta(minutes=int(n == 6)), "" if n == 2 and "4" in site else 60 + n
            rows.append(f"{site},{time:%Y-%m-%d}T00:00:00,{time:%H:%M:%S},{(92 + n) % 96},80,{speed},90")
    (folder / "daily_report.csv").write_text("\n".join(rows))
    sites = [f"{n},MIDAS site; GPS Ref: 1;2; Eastbound,M9/100{n}A,-2.{n},53.{n},Active" for n in (0, 4, 8)]
    (folder / "sites.csv").write_text("\n".join(["Id,Name,Description,Longitude,Latitude,Status", *sites]))
    assert run(documented("docs/recipes.md", "daily_report")) == 0
    assert filled("M9/1004A").iloc[:, :4].to_numpy().tolist() == [["2024-03-01T00:00:00", "23:44:00", "M9/1004A", "62"]]
    assert list(pd.read_csv("filled.csv")) == ["Site Name", "Report Date", "Time Period Ending", "Avg mph"]


def test_the_madrid_recipe(folder):
    rows = ['"id";"fecha";"tipo_elem";"intensidad";"ocupacion";"carga";"vmed";"error";"periodo_integracion"']
    for point in (1001, 3840):
        for n, time in enumerate(TIMES):
            flow, error = {(1001, 2): (-1, "N"), (1001, 5): (7, "S")}.get((point, n), (10 * n, "N"))
            rows.append(f'{point};"{time}";"URB";{flow};NaN;3;0;"{error}";15')
    with zipfile.ZipFile(folder / "03-2024.zip", "w") as archive:
        archive.writestr("03-2024.csv", "\r\n".join(rows))
    points = [f'"URB";4;{n};"01001";"Alcalá";441615.3;4475767.9;-3.6{n};40.4{n}' for n in (1001, 3840)]
    header = '"tipo_elem";"distrito";"id";"cod_cent";"nombre";"utm_x";"utm_y";"longitud";"latitud"'
    (folder / "pmed_ubicacion_03-2024.csv").write_text("\n".join([header, *points]), encoding="cp1252")
    assert run(documented("docs/recipes.md", "pmed_ubicacion")) == 0
    assert list(filled("1001")["value"]) == ["20", "50"]
    assert len(filled("3840")) == 0


def test_the_readme_example_runs_without_the_workflow(folder):
    lines = [line for line in documented("README.md", "giof example").splitlines() if line.startswith("giof ")]
    calls = "".join(f"assert main({shlex.split(line, comments=True)[1:]}) == 0\n" for line in lines)
    absent = "import sys\nsys.modules.update(dict.fromkeys(['snakemake', 'dvc', 'seaborn', 'yaml', 'requests']))\n"
    subprocess.run([sys.executable, "-c", f"{absent}from giof.cli import main\n{calls}"], check=True)
    assert pd.read_csv("filled.csv").notna().all(axis=None)
