# The jobs that a study has once: the theory, the tidy scores, and each table and figure. `tuning` is no part of `all`.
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
        conda:
            ENV
        shell:
            JOB


# `ablation_<method>` and `variant_<name>` build the runs of one row alone, and print the row.
for row in (job for job in plan.extras if job.rule.endswith("_row")):

    rule:
        name:
            f"{row.rule}_{row.key[0]}"
        input:
            [order_path(layout, row), *row.inputs.values()],
        output:
            row.products,
        log:
            layout.log(row.name),
        conda:
            ENV
        shell:
            JOB

    rule:
        name:
            f"{row.rule.removesuffix('_row')}_{row.key[0]}"
        input:
            row.outputs["row.md"],
        log:
            layout.log(row.name, "print"),
        conda:
            ENV
        localrule: True
        shell:
            "tee {log:q} <{input:q}"
