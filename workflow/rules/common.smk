# The study's plan, and the functions that give the rules their inputs and settings.

import functools
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

# The plan and the jobs use the code of this checkout, whether or not it is installed.
ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))

from giof.errors import GiofError
from giof.study.config import read_config, resolve_config
from giof.study.folders import keep_former_study, lacks_its_runs, prune
from giof.study.plan import Plan, freeze, prediction_folder
from giof.study.records import is_former_study
from giof.study.reports import Reports
from giof.study.reuse import reused_runs
from giof.study.runs import ablated, doubled_runs, shares, sweep_runs, tuning_runs
from giof.study.sources import source_files
from giof.study.terminal import closing_words, gpus_for_a_job

try:
    STUDY_CONFIG = resolve_config(config, ROOT)
    PLAN = Plan(freeze(STUDY_CONFIG))
    REPORTS = Reports(PLAN, read_config(ROOT / "configs/published.yaml"))
except GiofError as error:
    sys.exit(f"giof: {error}")

STUDY = STUDY_CONFIG["study"]
PROTOCOL = PLAN.config["protocol"]
DEVICE = STUDY_CONFIG["device"]
RESULTS = f"results/{STUDY}"
RUNS = f"results/{STUDY}/runs"
TABLES = f"results/{STUDY}/tables"
FIGURES = f"figures/{STUDY}"
LOGS = f"work/{STUDY}/logs"
BENCHMARKS = f"work/{STUDY}/benchmarks"
REUSED = f"results/{PLAN.config['reuse']}"
# For the captions of `snakemake --report`. Names and kinds are held to plain words by the schema.
DATA_KINDS = "Data: " + ", ".join(
    f"``{name}`` ({source['labels']['kind']})" for name, source in PLAN.config["sources"].items()
)
FORMER = [f"work/{STUDY}/former-study-kept"] if is_former_study(Path(RESULTS)) else []

IN_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
PYTHON_PATH = os.pathsep.join(filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")]))
# How every command starts. Rules put it in with an f-string, since under `module` Snakemake cannot look up our names.
# A job has one thread. glibc is told to keep freed memory, or page faults take up to a quarter of a training.
GIOF = (
    f"PYTHONPATH={shlex.quote(PYTHON_PATH)} OMP_NUM_THREADS=1"
    " MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456"
    f" {'python' if IN_CONDA else shlex.quote(sys.executable)} -m giof"
)
# What every step is told. Of its outputs, the JSON file is its record.
FILES = "--settings {params.settings:q} --input {input:q} --output {output:q} --log {log:q}"


wildcard_constraints:
    dataset="[^/]+",
    share="[0-9.]+",
    method="[^/]+",
    seed="[0-9]+",
    data="[0-9a-f]{16}",
    geometry="[0-9a-f]{16}",
    run="[0-9a-f]{16}",
    scoring="[0-9a-f]{16}",


def settings_at(folder):
    """Make the function that gives the settings of the job in a folder under RUNS, from its wildcards."""

    def settings(wildcards):
        job = PLAN.by_folder.get(folder.format(**wildcards))
        if job is None:
            raise WorkflowError(f"today's config and code name no job in {RUNS}/{folder.format(**wildcards)}")
        return json.dumps(job.settings)

    return settings


def report_job(step):
    return REPORTS.jobs.get(step) or REPORTS.extras[step]


def settings_of(step):
    """Give a report's settings. It is a function, since Snakemake would take JSON's braces for wildcards."""
    return as_json(report_job(step).settings)


def as_json(value):
    return lambda wildcards: json.dumps(value)


def record_of(step):
    """A report keeps its plain name, so it is the name of its record that carries its fingerprint."""
    return f"{RESULTS}/records/{step}-{report_job(step).fingerprint}.json"


def tidy(*names):
    """List some of the tidy files, and the record that vouches for them."""
    return [*expand(f"{RESULTS}/{{name}}.parquet", name=names), record_of("collect")]


def download_settings(wildcards):
    files = source_files(STUDY_CONFIG, wildcards.dataset).values()
    return json.dumps({"dataset": wildcards.dataset, "files": [vars(file) for file in files]})


def source_paths(wildcards):
    """Say where a data set's files are. It is no `params`, so that moving a file reruns nothing."""
    return json.dumps({role: file.path for role, file in source_files(STUDY_CONFIG, wildcards.dataset).items()})


def prediction_paths(wildcards):
    folder = prediction_folder(STUDY_CONFIG, wildcards.method, wildcards.dataset, wildcards.share, wildcards.seed)
    return json.dumps({"predictions": str(folder)})


def prepare_records():
    return [f"{RUNS}/{prepared.folder}/prepare.json" for prepared in PLAN.prepared.values()]


def data_files(dataset):
    """List the files of a job that runs a model. Their names say what they hold, so their times do not count."""
    prepared = f"{RUNS}/{PLAN.prepared[dataset].folder}"
    geometry = f"{RUNS}/{PLAN.geometry[dataset].folder}"
    files = [
        f"{prepared}/{name}" for name in ("readings.parquet", "locations.parquet", "distances.parquet", "prepare.json")
    ]
    files += [f"{geometry}/{name}" for name in ("sensors.parquet", "edges.parquet", "geometry.json")]
    return ancient(files)


def data_of_wildcards(wildcards):
    return data_files(wildcards.dataset)


def checkpoint_files(runs):
    folders = [PLAN.training(run).folder for run in runs if PLAN.is_trained(run)]
    return expand(f"{RUNS}/{{folder}}/{{name}}", folder=folders, name=["checkpoint.pt", "train.json"])


def training_records(runs):
    return [f"{RUNS}/{folder}/train.json" for folder in dict.fromkeys(PLAN.training(run).folder for run in runs)]


def score_files(runs):
    files = []
    for run in runs:
        scoring = PLAN.scorings[run.name]
        names = ["scores.parquet", "days.parquet", "hops.parquet", "by_sensor.parquet", f"{scoring.job.step}.json"]
        files += [f"{RUNS}/{scoring.folder}/{name}" for name in names]
    return files


def reuse_files():
    return [f"{RESULTS}/reused.csv", record_of("reuse")] if PLAN.config["reuse"] else []


def made_here(runs):
    """Leave out the runs that are taken from another study. That is known once the data are prepared."""
    if not PLAN.config["reuse"]:
        return runs
    reused = reused_runs(checkpoints.reuse.get().output.table)
    return [run for run in runs if run.name not in reused]


def collected_files(wildcards):
    return score_files(made_here(PLAN.runs))


def cost_checkpoints(wildcards):
    return checkpoint_files(made_here(REPORTS.cost_runs))


def cost_threads(wildcards):
    return 1 if workflow.non_local_exec else workflow.cores


def page_inputs(wildcards):
    return [] if lacks_its_runs(Path(RESULTS)) else list(rules.track.output)


def every_run_file(wildcards):
    if STUDY_CONFIG["stored"]:
        return []
    runs = made_here(PLAN.runs)
    data = [file for dataset in PLAN.config["datasets"] for file in data_files(dataset)]
    return [*data, *checkpoint_files(runs), *score_files(runs)]


def every_report_file():
    files = [*reuse_files(), *tidy("scores", "days", "hops", "by_sensor", "runs")]
    if PROTOCOL == "paper":
        files += [f"{RESULTS}/cost.parquet", record_of("cost")]
    files += [f"{RESULTS}/runs.dvc", record_of("track_runs")]
    for step in REPORTS.jobs.keys() - {"reuse", "collect", "cost", "track_runs", "track"}:
        files += getattr(rules, step).output
    return sorted(map(str, files))


@functools.cache
def gpus():
    """Count the GPUs that a job with a model asks for. On a cluster, whose login node has none, set `device: cuda`."""
    return gpus_for_a_job(DEVICE, ask_torch=workflow.is_main_process and not (IN_CONDA or workflow.non_local_exec))


def shared_gpus(wildcards):
    """The jobs on this machine share its GPU, and the profile limits how many at a time. A cluster deals out its own."""
    return 0 if workflow.non_local_exec else gpus()
