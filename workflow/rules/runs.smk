# Training and scoring, and the tidy files that join all the runs.


rule train:
    input:
        data_of_wildcards,
    output:
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/checkpoint.pt",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/train.json",
    log:
        f"{LOGS}/train/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{run}}.log",
    benchmark:
        f"{BENCHMARKS}/train/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{run}}.tsv"
    conda:
        "../envs/giof.yaml"
    resources:
        mem_mb=2000,
        runtime=30,
        gpu=lambda wildcards: gpus(),
        shared_gpu=shared_gpus,
    params:
        settings=settings_at("{dataset}/{share}/{method}/{seed}/{run}"),
    shell:
        f"{GIOF} step train --device {DEVICE} {FILES}"


rule evaluate:
    input:
        data_of_wildcards,
        rules.train.output,
    output:
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/scores/{{scoring}}/scores.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/scores/{{scoring}}/days.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/scores/{{scoring}}/hops.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/scores/{{scoring}}/by_sensor.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/{{run}}/scores/{{scoring}}/evaluate.json",
    log:
        f"{LOGS}/evaluate/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{run}}-{{scoring}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{run}}-{{scoring}}.tsv"
    conda:
        "../envs/giof.yaml"
    resources:
        mem_mb=2000,
        runtime=20,
        gpu=lambda wildcards: gpus(),
        shared_gpu=shared_gpus,
    params:
        settings=settings_at("{dataset}/{share}/{method}/{seed}/{run}/scores/{scoring}"),
    shell:
        f"{GIOF} step evaluate --device {DEVICE} {FILES}"


rule score_predictions:
    """Scores a method outside giof, which the config lists under `predictions`."""
    input:
        data_of_wildcards,
    output:
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/predictions/{{scoring}}/scores.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/predictions/{{scoring}}/days.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/predictions/{{scoring}}/hops.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/predictions/{{scoring}}/by_sensor.parquet",
        f"{RUNS}/{{dataset}}/{{share}}/{{method}}/{{seed}}/predictions/{{scoring}}/score_predictions.json",
    log:
        f"{LOGS}/score_predictions/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{scoring}}.log",
    benchmark:
        f"{BENCHMARKS}/score_predictions/{{dataset}}/{{share}}/{{method}}/{{seed}}-{{scoring}}.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_at("{dataset}/{share}/{method}/{seed}/predictions/{scoring}"),
        sources=prediction_paths,
    shell:
        f"{GIOF} step score_predictions --sources {{params.sources:q}} {FILES}"


if PLAN.config["reuse"]:

    checkpoint reuse:
        """Decides which runs come from another study. The rest of the graph follows from that."""
        input:
            ancient(prepare_records()),
            ancient(FORMER),
        output:
            table=f"{RESULTS}/reused.csv",
            record=record_of("reuse"),
        log:
            f"{LOGS}/reuse.log",
        benchmark:
            f"{BENCHMARKS}/reuse.tsv"
        localrule: True
        conda:
            "../envs/giof.yaml"
        params:
            settings=settings_of("reuse"),
        shell:
            f"{GIOF} step reuse {FILES}"


rule collect:
    input:
        collected_files,
        reuse_files(),
        ancient(FORMER),
    output:
        multiext(f"{RESULTS}/", "scores.parquet", "days.parquet", "hops.parquet", "by_sensor.parquet", "runs.parquet"),
        record_of("collect"),
    log:
        f"{LOGS}/collect.log",
    benchmark:
        f"{BENCHMARKS}/collect.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("collect"),
        sources=as_json({"reused": REUSED}),
    shell:
        f"{GIOF} step collect --sources {{params.sources:q}} {FILES}"


if PROTOCOL == "paper":

    rule cost:
        """Claims every core, so that no other job runs while it measures."""
        input:
            data_files(PLAN.config["datasets"][0]),
            cost_checkpoints,
            reuse_files(),
            ancient(FORMER),
        output:
            f"{RESULTS}/cost.parquet",
            record_of("cost"),
        log:
            f"{LOGS}/cost.log",
        benchmark:
            f"{BENCHMARKS}/cost.tsv"
        conda:
            "../envs/giof.yaml"
        threads: cost_threads
        resources:
            mem_mb=2000,
            runtime=10,
            gpu=lambda wildcards: gpus(),
            shared_gpu=shared_gpus,
        params:
            settings=settings_of("cost"),
            sources=as_json({"reused": REUSED}),
        shell:
            f"{GIOF} step cost --device {DEVICE} --sources {{params.sources:q}} {FILES}"


rule track_runs:
    """Points DVC at the prepared data, the checkpoints and their scores."""
    input:
        every_run_file,
        ancient(FORMER),
    output:
        f"{RESULTS}/runs.dvc",
        record_of("track_runs"),
    log:
        f"{LOGS}/track_runs.log",
    benchmark:
        f"{BENCHMARKS}/track_runs.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("track_runs"),
    shell:
        f"{GIOF} step track_runs {FILES}"
