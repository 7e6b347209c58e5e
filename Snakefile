# Rebuilds the paper's tables and figures: snakemake --cores all
# Another study:                           snakemake --cores all --configfile configs/demo.yaml
#
# Any config is merged over configs/paper.yaml. Each job's files carry its fingerprint, a digest of its settings, its
# data and its code, in their names. So a file that exists is current, and Snakemake builds those that are missing.
# docs/architecture.md has the rule graph.


report: "workflow/report/study.rst"


include: "workflow/rules/common.smk"


if not STUDY_CONFIG["stored"]:

    include: "workflow/rules/data.smk"
    include: "workflow/rules/runs.smk"
    include: "workflow/rules/targets.smk"


if PROTOCOL == "paper":

    include: "workflow/rules/theory.smk"
    include: "workflow/rules/paper.smk"


include: "workflow/rules/reports.smk"
include: "workflow/rules/tracking.smk"


rule all:
    default_target: True
    input:
        every_run_file,
        every_report_file(),
        rules.track.output,


onsuccess:
    if set(workflow.dag_settings.targets) <= {"all"} and all(map(os.path.exists, rules.track.output)):
        print(closing_words(STUDY, PROTOCOL))
