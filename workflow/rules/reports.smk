# The reports of the other protocols, and those that any study has.


if PROTOCOL == "benchmark":

    rule benchmark_table:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(TABLES + "/benchmark", ".md", ".csv", ".tex"),
                caption="../report/benchmark.rst",
                category="Tables",
            ),
            record_of("benchmark_table"),
        log:
            LOGS + "/benchmark_table.log",
        benchmark:
            BENCHMARKS + "/benchmark_table.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("benchmark_table"),
            data=DATA_KINDS,
        shell:
            GIOF + " step benchmark_table " + FILES

    rule benchmark_figures:
        input:
            tidy("days"),
        output:
            report(
                multiext(FIGURES + "/benchmark", ".png", ".pdf"), caption="../report/benchmark.rst", category="Figures"
            ),
            record_of("benchmark_figures"),
        log:
            LOGS + "/benchmark_figures.log",
        benchmark:
            BENCHMARKS + "/benchmark_figures.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("benchmark_figures"),
            data=DATA_KINDS,
        shell:
            GIOF + " step benchmark_figures " + FILES


if PROTOCOL == "networks":

    rule networks_table:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(TABLES + "/networks", ".md", ".csv", ".tex"),
                caption="../report/networks.rst",
                category="Tables",
            ),
            record_of("networks_table"),
        log:
            LOGS + "/networks_table.log",
        benchmark:
            BENCHMARKS + "/networks_table.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("networks_table"),
            data=DATA_KINDS,
        shell:
            GIOF + " step networks_table " + FILES


if "variants" in REPORTS.jobs:

    rule variants:
        input:
            tidy("scores", "days", "runs"),
        output:
            report(
                multiext(TABLES + "/variants", ".md", ".csv", ".tex"),
                caption="../report/variants.rst",
                category="Tables",
            ),
            record_of("variants"),
        log:
            LOGS + "/variants.log",
        benchmark:
            BENCHMARKS + "/variants.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("variants"),
            data=DATA_KINDS,
        shell:
            GIOF + " step variants " + FILES


rule headline:
    """The main results, for `dvc metrics` and `dvc plots`."""
    input:
        tidy("scores"),
    output:
        expand(RESULTS + "/metrics/{dataset}-{share}.yaml", dataset=PLAN.config["datasets"], share=shares(PLAN.config)),
        RESULTS + "/headline.csv",
        record_of("headline"),
    log:
        LOGS + "/headline.log",
    benchmark:
        BENCHMARKS + "/headline.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("headline"),
    shell:
        GIOF + " step headline " + FILES
