# Targets that are no part of `all`.


rule tuning:
    """Tries each of the `tuning_rates` for each method, on validation days."""
    input:
        training_records(tuning_runs(PLAN.config)),
        ancient(FORMER),
    output:
        report(multiext(TABLES + "/tuning", ".md", ".csv", ".tex"), caption="../report/tuning.rst", category="Tables"),
        record_of("tuning"),
    log:
        LOGS + "/tuning.log",
    benchmark:
        BENCHMARKS + "/tuning.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("tuning"),
        data=DATA_KINDS,
    shell:
        GIOF + " step tuning " + FILES


rule sweep:
    """Tries each combination of the values in `sweeps`, on validation days."""
    input:
        training_records(run for _, run in sweep_runs(PLAN.config)),
        ancient(FORMER),
    output:
        report(multiext(TABLES + "/sweep", ".md", ".csv", ".tex"), caption="../report/sweep.rst", category="Tables"),
        record_of("sweep"),
    log:
        LOGS + "/sweep.log",
    benchmark:
        BENCHMARKS + "/sweep.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("sweep"),
        data=DATA_KINDS,
    shell:
        GIOF + " step sweep " + FILES


rule convergence:
    """Trains each method again with twice the updates, and compares on validation days."""
    input:
        training_records(run for pair in doubled_runs(PLAN.config) for run in pair),
        ancient(FORMER),
    output:
        report(
            multiext(TABLES + "/convergence", ".md", ".csv", ".tex"),
            caption="../report/convergence.rst",
            category="Tables",
        ),
        record_of("convergence"),
    log:
        LOGS + "/convergence.log",
    benchmark:
        BENCHMARKS + "/convergence.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("convergence"),
        data=DATA_KINDS,
    shell:
        GIOF + " step convergence " + FILES


# `ablation_METHOD` makes the runs of one row of Table 4 alone, and prints the row.
for method in ablated(PLAN.config):

    rule:
        name:
            f"ablation_{method}"
        input:
            score_files(REPORTS.ablation_runs(method)),
        log:
            LOGS + f"/ablation_{method}.log",
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=as_json(REPORTS.ablation_row(method)),
            sources=as_json({name: f"{RESULTS}/{name}.parquet" for name in ("scores", "runs")}),
        shell:
            GIOF + " step ablation_row --sources {params.sources:q} " + FILES


# `variant_NAME` makes the runs of a variant and of its base, and prints their paired difference.
for variant in REPORTS.variants:

    rule:
        name:
            f"variant_{variant['name']}"
        input:
            score_files(REPORTS.variant_runs(variant)),
        log:
            LOGS + f"/variant_{variant['name']}.log",
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=as_json(REPORTS.variant_row(variant)),
        shell:
            GIOF + " step variant_row " + FILES


rule export:
    """Writes the splits, the geometry and the masked test days, for a method outside giof."""
    input:
        [file for dataset in PLAN.config["datasets"] for file in data_files(dataset)],
    output:
        directory(RESULTS + "/export"),
        f"work/{STUDY}/records/export-{report_job('export').fingerprint}.json",
    log:
        LOGS + "/export.log",
    benchmark:
        BENCHMARKS + "/export.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("export"),
    shell:
        GIOF + " step export " + FILES


rule prune:
    """Removes the runs that neither this config nor the study as it last finished names."""
    log:
        LOGS + "/prune.log",
    localrule: True
    run:
        removed = prune(Path(RESULTS), PLAN.by_folder)
        Path(log[0]).write_text("".join(f"{folder}\n" for folder in removed))
        print(f"prune: {len(removed)} folders removed; {log[0]} lists them")
