# Targets that are no part of `all`.


rule tuning:
    """Tries each of the `tuning_rates` for each method, on validation days."""
    input:
        training_records(tuning_runs(PLAN.config)),
        ancient(FORMER),
    output:
        report(multiext(f"{TABLES}/tuning", ".md", ".csv", ".tex"), caption="../report/tuning.rst", category="Tables"),
        record_of("tuning"),
    log:
        f"{LOGS}/tuning.log",
    benchmark:
        f"{BENCHMARKS}/tuning.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("tuning"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step tuning {FILES}"


rule sweep:
    """Tries each combination of the values in `sweeps`, on validation days."""
    input:
        training_records(run for _, run in sweep_runs(PLAN.config)),
        ancient(FORMER),
    output:
        report(multiext(f"{TABLES}/sweep", ".md", ".csv", ".tex"), caption="../report/sweep.rst", category="Tables"),
        record_of("sweep"),
    log:
        f"{LOGS}/sweep.log",
    benchmark:
        f"{BENCHMARKS}/sweep.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("sweep"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step sweep {FILES}"


rule convergence:
    """Trains each method again with twice the updates, and compares on validation days."""
    input:
        training_records(run for pair in doubled_runs(PLAN.config) for run in pair),
        ancient(FORMER),
    output:
        report(
            multiext(f"{TABLES}/convergence", ".md", ".csv", ".tex"),
            caption="../report/convergence.rst",
            category="Tables",
        ),
        record_of("convergence"),
    log:
        f"{LOGS}/convergence.log",
    benchmark:
        f"{BENCHMARKS}/convergence.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("convergence"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step convergence {FILES}"


# `ablation_METHOD` makes the runs of one row of Table 4 alone, and prints the row.
for method in ablated(PLAN.config):

    rule:
        name:
            f"ablation_{method}"
        input:
            score_files(REPORTS.ablation_runs(method)),
        log:
            f"{LOGS}/ablation_{method}.log",
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=as_json(REPORTS.ablation_row(method)),
            sources=as_json({name: f"{RESULTS}/{name}.parquet" for name in ("scores", "runs")}),
        shell:
            f"{GIOF} step ablation_row --sources {{params.sources:q}} {FILES}"


# `variant_NAME` makes the runs of a variant and of its base, and prints their paired difference.
for variant in REPORTS.variants:

    rule:
        name:
            f"variant_{variant['name']}"
        input:
            score_files(REPORTS.variant_runs(variant)),
        log:
            f"{LOGS}/variant_{variant['name']}.log",
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=as_json(REPORTS.variant_row(variant)),
        shell:
            f"{GIOF} step variant_row {FILES}"


rule export:
    """Writes the splits, the geometry and the masked test days, for a method outside giof."""
    input:
        [file for dataset in PLAN.config["datasets"] for file in data_files(dataset)],
    output:
        directory(f"{RESULTS}/export"),
        f"work/{STUDY}/records/export-{report_job('export').fingerprint}.json",
    log:
        f"{LOGS}/export.log",
    benchmark:
        f"{BENCHMARKS}/export.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("export"),
    shell:
        f"{GIOF} step export {FILES}"


rule prune:
    """Removes the runs that neither this config nor the study as it last finished names."""
    log:
        f"{LOGS}/prune.log",
    localrule: True
    run:
        prune(Path(RESULTS), PLAN.by_folder, Path(log[0]))
