# From a data set's files to its readings on a regular time grid, and to its graph.


rule download:
    """Puts the files in place. They are no outputs, since Snakemake deletes those before a job."""
    output:
        temp(f"work/{STUDY}/downloaded/{{dataset}}"),
    log:
        f"{LOGS}/download/{{dataset}}.log",
    benchmark:
        f"{BENCHMARKS}/download/{{dataset}}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=download_settings,
    shell:
        f"{GIOF} step download {FILES}"


rule prepare:
    input:
        ancient(rules.download.output),
    output:
        f"{RUNS}/{{dataset}}/prepared/{{data}}/readings.parquet",
        f"{RUNS}/{{dataset}}/prepared/{{data}}/locations.parquet",
        f"{RUNS}/{{dataset}}/prepared/{{data}}/distances.parquet",
        f"{RUNS}/{{dataset}}/prepared/{{data}}/prepare.json",
    log:
        f"{LOGS}/prepare/{{dataset}}/{{data}}.log",
    benchmark:
        f"{BENCHMARKS}/prepare/{{dataset}}/{{data}}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    resources:
        mem_mb=2000,
        sources=source_paths,
    params:
        settings=settings_at("{dataset}/prepared/{data}"),
    shell:
        f"{GIOF} step prepare --sources {{resources.sources:q}} {FILES}"


rule geometry:
    input:
        ancient(rules.prepare.output),
    output:
        f"{RUNS}/{{dataset}}/prepared/{{data}}/geometry/{{geometry}}/sensors.parquet",
        f"{RUNS}/{{dataset}}/prepared/{{data}}/geometry/{{geometry}}/edges.parquet",
        f"{RUNS}/{{dataset}}/prepared/{{data}}/geometry/{{geometry}}/geometry.json",
    log:
        f"{LOGS}/geometry/{{dataset}}/{{data}}-{{geometry}}.log",
    benchmark:
        f"{BENCHMARKS}/geometry/{{dataset}}/{{data}}-{{geometry}}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_at("{dataset}/prepared/{data}/geometry/{geometry}"),
    shell:
        f"{GIOF} step geometry {FILES}"
