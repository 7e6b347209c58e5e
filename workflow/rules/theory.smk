# The checks of the theory, which need no data: Tables 2 and 3, and Figures 1, 3 and 4.


rule theory:
    input:
        ancient(FORMER),
    output:
        f"{RESULTS}/theory/recovery.parquet",
        f"{RESULTS}/theory/mismatch.parquet",
        f"{RESULTS}/theory/locality.parquet",
        f"{RESULTS}/theory/denoising.parquet",
        f"{RESULTS}/theory/identifiability.parquet",
        f"{RESULTS}/theory/anisotropy.parquet",
        f"{RESULTS}/theory/composition.parquet",
        f"{RESULTS}/theory/oversmoothing.parquet",
        f"{RESULTS}/theory/scale_sensitivity.parquet",
        f"{RESULTS}/theory/shape_sensitivity.parquet",
        f"{RESULTS}/theory/residuals.parquet",
        record_of("theory"),
    log:
        f"{LOGS}/theory.log",
    benchmark:
        f"{BENCHMARKS}/theory.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory"),
    shell:
        f"{GIOF} step theory {FILES}"


rule theory_tables:
    input:
        f"{RESULTS}/theory/identifiability.parquet",
        f"{RESULTS}/theory/residuals.parquet",
        record_of("theory"),
    output:
        report(multiext(f"{TABLES}/table2", ".md", ".csv", ".tex"), caption="../report/table2.rst", category="Tables"),
        report(multiext(f"{TABLES}/table3", ".md", ".csv", ".tex"), caption="../report/table3.rst", category="Tables"),
        record_of("theory_tables"),
    log:
        f"{LOGS}/theory_tables.log",
    benchmark:
        f"{BENCHMARKS}/theory_tables.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_tables"),
    shell:
        f"{GIOF} step theory_tables {FILES}"


rule theory_figures:
    input:
        rules.theory.output,
    output:
        report(multiext(f"{FIGURES}/figure1", ".png", ".pdf"), caption="../report/figure1.rst", category="Figures"),
        report(multiext(f"{FIGURES}/figure3", ".png", ".pdf"), caption="../report/figure3.rst", category="Figures"),
        report(multiext(f"{FIGURES}/figure4", ".png", ".pdf"), caption="../report/figure4.rst", category="Figures"),
        record_of("theory_figures"),
    log:
        f"{LOGS}/theory_figures.log",
    benchmark:
        f"{BENCHMARKS}/theory_figures.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_figures"),
    shell:
        f"{GIOF} step theory_figures {FILES}"


rule theory_verdict:
    """Fails if a check did. It is a job of its own, so that Table 3 is still written."""
    input:
        f"{RESULTS}/theory/residuals.parquet",
        record_of("theory"),
    output:
        record_of("theory_verdict"),
    log:
        f"{LOGS}/theory_verdict.log",
    benchmark:
        f"{BENCHMARKS}/theory_verdict.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("theory_verdict"),
    shell:
        f"{GIOF} step theory_verdict {FILES}"
