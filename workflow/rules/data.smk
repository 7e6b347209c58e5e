rule download:
    input:
        inputs_of("download", "dataset"),
    output:
        temp(files.download("{dataset}")["stamp"]),
    log:
        layout.log("download", "{dataset}"),
    conda:
        ENV
    shell:
        JOB


rule prepare:
    input:
        inputs_of("prepare", "dataset"),
    output:
        **files.prepare("{dataset}"),
    log:
        layout.log("prepare", "{dataset}"),
    conda:
        ENV
    shell:
        JOB


rule geometry:
    input:
        inputs_of("geometry", "dataset"),
    output:
        **files.geometry("{dataset}"),
    log:
        layout.log("geometry", "{dataset}"),
    conda:
        ENV
    shell:
        JOB
