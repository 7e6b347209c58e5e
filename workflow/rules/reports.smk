# The reports of the other protocols, and those that any study has.


if PROTOCOL == "benchmark":

    rule benchmark_table:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(f"{TABLES}/benchmark", ".md", ".csv", ".tex"),
                caption="../report/benchmark.rst",
                category="Tables",
            ),
            record_of("benchmark_table"),
        log:
            f"{LOGS}/benchmark_table.log",
        benchmark:
            f"{BENCHMARKS}/benchmark_table.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("benchmark_table"),
            data=DATA_KINDS,
        shell:
            f"{GIOF} step benchmark_table {FILES}"

    rule benchmark_figures:
        input:
            tidy("days"),
        output:
            report(
                multiext(f"{FIGURES}/benchmark", ".png", ".pdf"), caption="../report/benchmark.rst", category="Figures"
            ),
            record_of("benchmark_figures"),
        log:
            f"{LOGS}/benchmark_figures.log",
        benchmark:
            f"{BENCHMARKS}/benchmark_figures.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("benchmark_figures"),
            data=DATA_KINDS,
        shell:
            f"{GIOF} step benchmark_figures {FILES}"


if PROTOCOL == "networks":

    rule networks_table:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(f"{TABLES}/networks", ".md", ".csv", ".tex"),
                caption="../report/networks.rst",
                category="Tables",
            ),
            record_of("networks_table"),
        log:
            f"{LOGS}/networks_table.log",
        benchmark:
            f"{BENCHMARKS}/networks_table.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("networks_table"),
            data=DATA_KINDS,
        shell:
            f"{GIOF} step networks_table {FILES}"


if "variants" in REPORTS.jobs:

    rule variants:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(f"{TABLES}/variants", ".md", ".csv", ".tex"),
                caption="../report/variants.rst",
                category="Tables",
            ),
            record_of("variants"),
        log:
            f"{LOGS}/variants.log",
        benchmark:
            f"{BENCHMARKS}/variants.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("variants"),
            data=DATA_KINDS,
        shell:
            f"{GIOF} step variants {FILES}"


rule headline:
    """The main results, for `dvc metrics` and `dvc plots`."""
    input:
        tidy("scores"),
    output:
        expand(
            f"{RESULTS}/metrics/{{dataset}}-{{share}}.yaml", dataset=PLAN.config["datasets"], share=shares(PLAN.config)
        ),
        f"{RESULTS}/headline.csv",
        record_of("headline"),
    log:
        f"{LOGS}/headline.log",
    benchmark:
        f"{BENCHMARKS}/headline.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("headline"),
    shell:
        f"{GIOF} step headline {FILES}"
