rule train:
    input:
        inputs_of("train", "dataset", "share", "method", "seed"),
    output:
        **files.train(*RUN),
    log:
        layout.log("train", *RUN),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=GPUS,
        shared_gpu=shared_gpus,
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
    threads: 1
    resources:
        mem_mb=2000,
        runtime=20,
        gpu=GPUS,
        shared_gpu=shared_gpus,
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
    threads: lambda _: 1 if workflow.non_local_exec else workflow.cores
    resources:
        mem_mb=2000,
        runtime=10,
        gpu=GPUS,
        shared_gpu=shared_gpus,
    shell:
        JOB


use rule train as trial with:
    output:
        **files.train(*RUN, trial=True),
