# The end of a study, and the targets that look at a finished one.


rule track:
    """Points DVC at the reports. Its record marks the study as finished, and holds its config."""
    input:
        every_report_file(),
    output:
        f"{RESULTS}/artifacts.dvc",
        record_of("track"),
    log:
        f"{LOGS}/track.log",
    benchmark:
        f"{BENCHMARKS}/track.tsv"
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        settings=settings_of("track"),
    shell:
        f"{GIOF} step track {FILES}"


rule html_report:
    """Every table, figure and verdict in one file. In a clone, which lacks the runs, it shows the stored study."""
    input:
        page_inputs,
    output:
        f"{RESULTS}/report.html",
    log:
        f"{LOGS}/html_report.log",
    localrule: True
    conda:
        "../envs/giof.yaml"
    shell:
        f"{GIOF} report $(dirname {{output:q}}) 2>&1 | tee {{log:q}}"


rule audit:
    """Has no input: it checks the files as they are, and must not rebuild them first."""
    log:
        f"{LOGS}/audit.log",
    localrule: True
    conda:
        "../envs/giof.yaml"
    params:
        config=as_json(STUDY_CONFIG),
        root=str(ROOT),
    shell:
        f"{GIOF} audit --project {{params.root:q}} --config {{params.config:q}} | tee {{log:q}}"


if FORMER:

    rule keep_former_study:
        """Release 0.2.0 wrote this study. Its runs stay, and the whole is copied before any report is replaced."""
        output:
            touch(FORMER),
        log:
            f"{LOGS}/keep_former_study.log",
        localrule: True
        run:
            keep_former_study(STUDY, f"{STUDY}-0-2-0")
            print(f"{RESULTS} was written by an earlier giof. It is kept whole as {RESULTS}-0-2-0.")
