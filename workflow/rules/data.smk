# From a data set's files to its readings on a regular time grid, and to its graph.


rule download:
    """Puts the files in place. They are no outputs, since Snakemake deletes those before a job."""
    output:
        temp(f"work/{STUDY}/downloaded/{{dataset}}"),
    log:
        LOGS + "/download/{dataset}.log",
    benchmark:
        BENCHMARKS + "/download/{dataset}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=download_settings,
    shell:
        GIOF + " step download " + FILES


rule prepare:
    input:
        ancient(rules.download.output),
    output:
        RUNS + "/{dataset}/prepared/{data}/readings.parquet",
        RUNS + "/{dataset}/prepared/{data}/locations.parquet",
        RUNS + "/{dataset}/prepared/{data}/distances.parquet",
        RUNS + "/{dataset}/prepared/{data}/prepare.json",
    log:
        LOGS + "/prepare/{dataset}/{data}.log",
    benchmark:
        BENCHMARKS + "/prepare/{dataset}/{data}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    resources:
        mem_mb=2000,
        sources=source_paths,
    params:
        settings=settings_at("{dataset}/prepared/{data}"),
    shell:
        GIOF + " step prepare --sources {resources.sources:q} " + FILES


rule geometry:
    input:
        ancient(rules.prepare.output),
    output:
        RUNS + "/{dataset}/prepared/{data}/geometry/{geometry}/sensors.parquet",
        RUNS + "/{dataset}/prepared/{data}/geometry/{geometry}/edges.parquet",
        RUNS + "/{dataset}/prepared/{data}/geometry/{geometry}/geometry.json",
    log:
        LOGS + "/geometry/{dataset}/{data}-{geometry}.log",
    benchmark:
        BENCHMARKS + "/geometry/{dataset}/{data}-{geometry}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_at("{dataset}/prepared/{data}/geometry/{geometry}"),
    shell:
        GIOF + " step geometry " + FILES
