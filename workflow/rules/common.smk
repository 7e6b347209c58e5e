import shlex
import sys

from snakemake.exceptions import WorkflowError

from giof.errors import GiofError
from giof.study.orders import issue_orders, order_path
from giof.study.plan import Plan

try:
    plan = Plan(config, ROOT)
    if workflow.is_main_process:
        issue_orders(plan.layout, plan.jobs + plan.extras)
except GiofError as error:
    sys.exit(f"giof: {error}")

layout, files = plan.layout, plan.files
ENV = str(ROOT / "env.yml")
GIOF = f"{shlex.quote(sys.executable)} -m giof"
JOB = GIOF + " job {input[0]:q} {log:q}"
RUN = "{dataset}", "{share}", "{method}", "{seed}"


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
        return [order_path(layout, job), *job.inputs.values(), *job.after]

    return inputs
