import shlex
import shutil
import sys

from giof.errors import GiofError
from giof.study import launcher
from giof.study.orders import issue_orders, order_path, write_config
from giof.study.plan import Plan
from giof.study.records import is_current
from giof.study.terminal import Progress, closing_words

try:
    plan = Plan(config, ROOT)
    if workflow.is_main_process:
        issue_orders(plan.layout, plan.jobs + plan.extras)
except GiofError as error:
    sys.exit(f"giof: {error}")

layout, files = plan.layout, plan.files
ENV = str(ROOT / "env.yml")
GIOF = f"{shlex.quote(sys.executable)} -m giof"
JOB = f"{launcher.ASSIGNMENTS} {GIOF} job {{input.order:q}} {{log:q}}"
AUDIT = f"{GIOF} audit --project {shlex.quote(str(ROOT))} {{input:q}} | tee {{log:q}}"
RUN = "{dataset}", "{share}", "{method}", "{seed}"

# Asking torch would take seconds. On a cluster, whose login node has no GPU, set `device: cuda`.
GPUS = int(config["device"] == "cuda" or (config["device"] == "auto" and bool(shutil.which("nvidia-smi"))))

# Under its default limit of 100 jobs a second, Snakemake 9.27 wakes once more each second for every job that has
# finished. That took a tenth of a study's time.
limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
if limit and (limit.max_jobs, limit.timespan) == (100, 1) and not workflow.non_local_exec:
    workflow.scheduling_settings.max_jobs_per_timespan = None

if workflow.output_settings.quiet and not workflow.output_settings.log_handler_settings:
    logger.addFilter(Progress())


wildcard_constraints:
    dataset="[^/]+",
    share="[0-9.]+",
    method="[^/]+",
    seed="[0-9]+",


def inputs_of(rule, *names):
    """The order of the job that the wildcards `names` pick, and then the files that it waits for."""

    def inputs(wildcards):
        key = [wildcards[name] for name in names]
        job = plan.job(rule, key)
        if job is None:
            raise WorkflowError(f"the config has no job {' '.join([rule, *key])}")
        return {"order": order_path(layout, job), "files": [*job.inputs.values(), *job.after]}

    return unpack(inputs)


def shared_gpus(wildcards):
    """The jobs on this machine share its GPU, and the profile limits how many at a time. A cluster deals out its own."""
    return 0 if workflow.non_local_exec else GPUS
