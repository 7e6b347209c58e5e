rule download:
    input:
        inputs_of("download", "dataset"),
    output:
        temp(files.download("{dataset}")["stamp"]),
    log:
        layout.log("download", "{dataset}"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=500,
        runtime=60,
    shell:
        JOB


rule prepare:
    input:
        inputs_of("prepare", "dataset"),
    output:
        **files.prepare("{dataset}"),
    log:
        layout.log("prepare", "{dataset}"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    shell:
        JOB


rule geometry:
    input:
        inputs_of("geometry", "dataset"),
    output:
        **files.geometry("{dataset}"),
    log:
        layout.log("geometry", "{dataset}"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        JOB
