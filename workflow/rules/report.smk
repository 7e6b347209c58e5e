# The jobs that a study has once: the theory, the tidy scores, and each table and figure. `tuning`, `convergence`
# and `html_report` are targets, and no part of `all`.
for once in (job for job in plan.jobs + plan.extras if not job.key and job.rule != "cost"):

    rule:
        name:
            once.rule
        input:
            inputs_of(once.rule),
        output:
            once.products,
        log:
            layout.log(once.rule),
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=1500,
            runtime=10,
        shell:
            JOB


# `ablation_<method>` and `variant_<name>` build the runs of one row alone, and print the row.
for row in (job for job in plan.extras if job.rule.endswith("_row")):

    rule:
        name:
            f"row_of_{row.key[0]}"
        input:
            order=order_path(layout, row),
            files=list(row.inputs.values()),
        output:
            row.products,
        log:
            layout.log(row.name),
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            mem_mb=1000,
            runtime=10,
        shell:
            JOB

    rule:
        name:
            f"{row.rule.removesuffix('_row')}_{row.key[0]}"
        input:
            row.outputs["row.md"],
        log:
            layout.log(row.name, "print"),
        localrule: True
        conda:
            ENV
        shell:
            "tee {log:q} <{input:q}"


rule audit:
    """Needs the config alone: it checks the files as they are, and must not rebuild them first."""
    input:
        lambda _: write_config(layout, plan.config),
    log:
        layout.log("audit"),
    localrule: True
    conda:
        ENV
    shell:
        AUDIT
