rule train:
    input:
        inputs_of("train", "dataset", "share", "method", "seed"),
    output:
        **files.train(*RUN),
    log:
        layout.log("train", *RUN),
    conda:
        ENV
    shell:
        JOB


rule evaluate:
    input:
        inputs_of("evaluate", "dataset", "share", "method", "seed"),
    output:
        **files.evaluate(*RUN),
    log:
        layout.log("evaluate", *RUN),
    conda:
        ENV
    shell:
        JOB


rule cost:
    """Claims every core, so that no other job runs while it measures."""
    input:
        inputs_of("cost"),
    output:
        plan.products("cost"),
    log:
        layout.log("cost"),
    conda:
        ENV
    threads: workflow.cores
    shell:
        JOB
