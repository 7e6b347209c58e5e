# The checks of the theory, which need no data: Tables 2 and 3, and Figures 1, 3 and 4.


rule theory:
    input:
        ancient(FORMER),
    output:
        RESULTS + "/theory/recovery.parquet",
        RESULTS + "/theory/mismatch.parquet",
        RESULTS + "/theory/locality.parquet",
        RESULTS + "/theory/denoising.parquet",
        RESULTS + "/theory/identifiability.parquet",
        RESULTS + "/theory/anisotropy.parquet",
        RESULTS + "/theory/composition.parquet",
        RESULTS + "/theory/oversmoothing.parquet",
        RESULTS + "/theory/scale_sensitivity.parquet",
        RESULTS + "/theory/shape_sensitivity.parquet",
        RESULTS + "/theory/residuals.parquet",
        record_of("theory"),
    log:
        LOGS + "/theory.log",
    benchmark:
        BENCHMARKS + "/theory.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory"),
    shell:
        GIOF + " step theory " + FILES


rule theory_tables:
    input:
        RESULTS + "/theory/identifiability.parquet",
        RESULTS + "/theory/residuals.parquet",
        record_of("theory"),
    output:
        report(multiext(TABLES + "/table2", ".md", ".csv", ".tex"), caption="../report/table2.rst", category="Tables"),
        report(multiext(TABLES + "/table3", ".md", ".csv", ".tex"), caption="../report/table3.rst", category="Tables"),
        record_of("theory_tables"),
    log:
        LOGS + "/theory_tables.log",
    benchmark:
        BENCHMARKS + "/theory_tables.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_tables"),
    shell:
        GIOF + " step theory_tables " + FILES


rule theory_figures:
    input:
        rules.theory.output,
    output:
        report(multiext(FIGURES + "/figure1", ".png", ".pdf"), caption="../report/figure1.rst", category="Figures"),
        report(multiext(FIGURES + "/figure3", ".png", ".pdf"), caption="../report/figure3.rst", category="Figures"),
        report(multiext(FIGURES + "/figure4", ".png", ".pdf"), caption="../report/figure4.rst", category="Figures"),
        record_of("theory_figures"),
    log:
        LOGS + "/theory_figures.log",
    benchmark:
        BENCHMARKS + "/theory_figures.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_figures"),
    shell:
        GIOF + " step theory_figures " + FILES


rule theory_verdict:
    """Fails if a check did. It is a job of its own, so that Table 3 is still written."""
    input:
        RESULTS + "/theory/residuals.parquet",
        record_of("theory"),
    output:
        record_of("theory_verdict"),
    log:
        LOGS + "/theory_verdict.log",
    benchmark:
        BENCHMARKS + "/theory_verdict.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_verdict"),
    shell:
        GIOF + " step theory_verdict " + FILES
