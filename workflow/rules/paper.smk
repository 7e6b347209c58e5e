# The paper's experiments: Tables 1 and 4, Figures 2, 5 and 6, and the verdicts.


rule table1:
    input:
        tidy("scores", "days", "runs"),
        f"{RESULTS}/cost.parquet",
        record_of("cost"),
    output:
        report(multiext(f"{TABLES}/table1", ".md", ".csv", ".tex"), caption="../report/table1.rst", category="Tables"),
        record_of("table1"),
    log:
        f"{LOGS}/table1.log",
    benchmark:
        f"{BENCHMARKS}/table1.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("table1"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step table1 {FILES}"


if PLAN.config["ablations"]:

    rule table4:
        input:
            tidy("scores", "runs"),
        output:
            report(
                multiext(f"{TABLES}/table4", ".md", ".csv", ".tex"), caption="../report/table4.rst", category="Tables"
            ),
            record_of("table4"),
        log:
            f"{LOGS}/table4.log",
        benchmark:
            f"{BENCHMARKS}/table4.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("table4"),
            data=DATA_KINDS,
        shell:
            f"{GIOF} step table4 {FILES}"


rule robustness_figures:
    input:
        tidy("scores", "by_sensor"),
    output:
        report(multiext(f"{FIGURES}/figure2", ".png", ".pdf"), caption="../report/figure2.rst", category="Figures"),
        report(multiext(f"{FIGURES}/figure5", ".png", ".pdf"), caption="../report/figure5.rst", category="Figures"),
        report(multiext(f"{FIGURES}/figure6", ".png", ".pdf"), caption="../report/figure6.rst", category="Figures"),
        record_of("robustness_figures"),
    log:
        f"{LOGS}/robustness_figures.log",
    benchmark:
        f"{BENCHMARKS}/robustness_figures.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("robustness_figures"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step robustness_figures {FILES}"


rule claims:
    input:
        tidy("scores", "days", "runs"),
        f"{RESULTS}/theory/identifiability.parquet",
        f"{RESULTS}/theory/residuals.parquet",
        record_of("theory"),
    output:
        report(multiext(f"{RESULTS}/claims", ".md", ".csv"), caption="../report/claims.rst", category="Verdicts"),
        record_of("claims"),
    log:
        f"{LOGS}/claims.log",
    benchmark:
        f"{BENCHMARKS}/claims.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("claims"),
        data=DATA_KINDS,
    shell:
        f"{GIOF} step claims {FILES}"
