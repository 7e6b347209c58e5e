# Rebuilds the paper's tables and figures. Another study: snakemake --cores all --configfile configs/demo.yaml
# The rules only order the work. `giof.study.plan` lists the jobs, and `giof.stages` has each rule's code.

from pathlib import Path

ROOT = Path(workflow.basedir)


configfile: ROOT / "configs/paper.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        plan.products(),


onstart:
    if not workflow.non_local_exec:
        launcher.start()


onsuccess:
    if set(workflow.dag_settings.targets) <= {"all"} and all(map(is_current, plan.jobs)):
        print(closing_words(layout, config["protocol"]))
