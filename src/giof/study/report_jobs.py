"""The jobs that lead from the runs, and from no data at all, to the tables, figures and claims."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from giof.protocol import REFERENCE
from giof.study.config import Config
from giof.study.job import Job
from giof.study.run_jobs import RunFiles
from giof.study.runs import Run, ablated, ablation_setting, compared, shares

THEORY_FRAMES = (
    "recovery", "mismatch", "locality", "denoising", "identifiability", "anisotropy", "composition",
    "oversmoothing", "scale_sensitivity", "shape_sensitivity", "residuals",
)  # fmt: skip

_SECTIONS = (
    {f"table{number}.md": f"Table {number}" for number in range(1, 5)}
    | {"benchmark.md": "Benchmark", "benchmark.png": "Benchmark figure"}
    | {"variants.md": "Variants"}
    | {f"figure{number}.png": f"Figure {number}" for number in range(1, 7)}
    | {"claims.md": "Claims"}
)


class Reports:
    """Each public method yields jobs, those that others need first."""

    def __init__(self, config: Config, published: Mapping[str, Any], files: RunFiles, runs: Sequence[Run]) -> None:
        self._config, self._published, self._files, self._runs = config, published, files, runs
        self._layout = layout = files.layout
        self._tidy = layout.frames(layout.results, "scores", "days", "hops", "runs")
        self._theory = layout.frames(f"{layout.results}/theory", *THEORY_FRAMES)
        self._page = f"{layout.results}/report.html"
        self._datasets = [_described(name, config["sources"][name]) for name in config["datasets"]]
        self._table4 = {"datasets": self._datasets[:1], "share": ablation_setting(config)[1]}

    def paper(self) -> Iterator[Job]:
        yield from self._theory_jobs()
        yield from self._experiments()

    def benchmark(self) -> Iterator[Job]:
        config, layout = self._config, self._layout
        yield self._job("collect", *self._gathering(self._runs), self._tidy)
        grid, inputs = (
            {"datasets": self._datasets, "methods": config["methods"]},
            _pick(self._tidy, "scores", "days", "runs"),
        )
        yield self._job("benchmark_table", grid, inputs, layout.tables("benchmark"))
        yield self._job("benchmark_figures", grid, _pick(self._tidy, "days"), layout.pictures("benchmark"))
        yield from self._variants()

    def _variants(self) -> Iterator[Job]:
        if bases := {run.method: run.base for run in self._runs if run.method != run.base}:
            settings = {"datasets": self._datasets, "bases": bases, "gains": self._config["protocol"] == "benchmark"}
            yield self._job("variants", settings, _pick(self._tidy, "days"), self._layout.tables("variants"))

    def _theory_jobs(self) -> Iterator[Job]:
        kinds = {dataset["kind"] for dataset in self._datasets}
        study = "Excerpt study. " if "excerpt" in kinds else ""
        note = {"note": f"{study}Simulated operators and probes; no sensor data."}
        yield self._job("theory", {"seeds": self._config["theory_seeds"]}, {}, self._theory)
        tabled = _pick(self._theory, "identifiability", "residuals")
        yield self._job("theory_tables", note, tabled, self._layout.tables("table2", "table3"))
        yield self._job("theory_figures", note, self._theory, self._layout.pictures("figure1", "figure3", "figure4"))
        yield self._job("theory_verdict", {}, _pick(self._theory, "residuals"), {})

    def _experiments(self) -> Iterator[Job]:
        config, layout, tidy = self._config, self._layout, self._tidy
        grid = {"datasets": self._datasets, "shares": shares(config), "methods": compared(config)}
        yield self._job("collect", *self._gathering(self._runs), tidy)
        yield (cost := self._cost())
        yield self._job("table1", grid, _pick(tidy, "scores", "runs") | cost.outputs, layout.tables("table1"))
        pictures = layout.pictures("figure2", "figure5", "figure6")
        yield self._job("robustness_figures", grid, _pick(tidy, "scores", "hops"), pictures)
        if config["ablations"]:
            rows = self._table4 | {"methods": [*ablated(config), REFERENCE]}
            yield self._job("table4", rows, _pick(tidy, "scores", "runs"), layout.tables("table4"))
        yield from self._variants()
        claims = grid | {"ablations": config["ablations"], "published": self._published}
        evidence = _pick(tidy, "scores", "days", "runs") | _pick(self._theory, "identifiability", "residuals")
        written = {f"claims.{kind}": f"{layout.results}/claims.{kind}" for kind in ("csv", "md")}
        yield self._job("claims", claims, evidence, written)

    def rows(self) -> Iterator[Job]:
        """For the targets that build and print one ablation, or one variant beside its base."""
        for method in self._config["ablations"]:
            shown = self._table4 | {"method": method, "published": self._published["table4"].get(method)}
            yield self._row("ablation_row", method, shown, [run for run in self._runs if run.method == method])
        for variant in self._config["variants"]:
            name, base = variant["name"], variant["base"]
            if all(run.method != name for run in self._runs):
                continue
            shown = {"datasets": self._datasets, "bases": {name: base}}
            yield self._row("variant_row", name, shown, [run for run in self._runs if run.method in (name, base)])

    def tuning(self, trials: Sequence[Run]) -> Iterator[Job]:
        listed = [
            {"key": "/".join(run.key), "method": run.base, "rate": run.training["learning_rate"]} for run in trials
        ]
        records = {"/".join(run.key): self._files.train(*run.key, trial=True)["record"] for run in trials}
        yield self._job("tuning", self._table4 | {"trials": listed}, records, self._layout.tables("tuning"))

    def convergence(self, pairs: Sequence[tuple[Run, Run]]) -> Iterator[Job]:
        listed = [{"method": run.method, "share": run.share, "updates": run.training["updates"]} for run, _ in pairs]
        records = {
            f"{number}/{role}": self._files.train(*run.key, trial=role == "doubled")["record"]
            for number, pair in enumerate(pairs)
            for role, run in zip(("usual", "doubled"), pair, strict=True)
        }
        settings = {"datasets": self._datasets[:1], "trials": listed}
        yield self._job("convergence", settings, records, self._layout.tables("convergence"))

    def track(self, paths: Sequence[str]) -> Iterator[Job]:
        folder = self._layout.results
        pointers = {name: f"{folder}/{name}.dvc" for name in ("runs", "artifacts")}
        optional = [
            *self._layout.tables("table4", "variants").values(),
            *map(self._layout.record, ("table4", "variants")),
        ]
        settings = {"folder": folder, "dropped": [self._page, *(path for path in optional if path not in paths)]}
        yield self._job("track", settings, {path: path for path in paths}, pointers)

    def page(self, jobs: Sequence[Job]) -> Iterator[Job]:
        """The HTML report of whatever `jobs` write as Markdown or PNG."""
        made = {role: (path, str(job.record)) for job in jobs for role, path in job.outputs.items()}
        sections = {title: made[role] for role, title in _SECTIONS.items() if role in made}
        inputs = {title: path for title, (path, _) in sections.items()}
        inputs |= {f"{title} record": record for title, (_, record) in sections.items()}
        settings = {"study": self._layout.study, "datasets": self._datasets, "titles": list(sections)}
        record, tracked = f"{self._layout.work}/html_report.json", (self._layout.record("track"),)
        yield Job("html_report", (), settings, {"page": self._page}, record, inputs, after=tracked)

    def _cost(self) -> Job:
        config, dataset, share = self._config, self._datasets[0], shares(self._config)[-1]
        runs = [
            r for r in self._runs if (r.dataset, r.share) == (dataset["name"], share) and r.method in compared(config)
        ]
        settings = {
            "dataset": dataset["name"],
            "kind": dataset["kind"],
            "share": share,
            "window": config["window"],
            "batch_size": config["training"]["batch_size"],
            "runs": [{"key": "/".join(run.key), "method": run.method, "seed": run.seed} for run in runs],
        }
        inputs = self._files.dataset(dataset["name"]) | {
            "/".join(run.key): self._files.train(*run.key)["checkpoint"] for run in runs
        }
        outputs = self._layout.frames(self._layout.results, "cost")
        more = {"methods": tuple(sorted(compared(config))), "options": {"device": config["device"]}}
        return self._job("cost", settings, inputs, outputs, **more)

    def _gathering(self, runs: Sequence[Run]) -> tuple[dict[str, Any], dict[str, str]]:
        """The settings and inputs that `report.gather` reads."""
        listed = []
        inputs: dict[str, str] = {}
        for run in runs:
            key, scored = "/".join(run.key), self._files.evaluate(*run.key)
            listed.append({"key": key, **run.labels, "data": self._config["sources"][run.dataset]["kind"]})
            parts = _pick(scored, "scores", "days", "hops")
            parts["train"] = self._files.train(*run.key)["record"]
            inputs |= {f"{key}/{role}": path for role, path in parts.items()}
        return {"runs": listed}, inputs

    def _row(self, rule: str, name: str, shown: dict[str, Any], runs: Sequence[Run]) -> Job:
        settings, inputs = self._gathering(runs)
        stem = f"{self._layout.work}/rows/{name}"
        return Job(rule, (name,), settings | shown, {"row.md": f"{stem}.md"}, f"{stem}.json", inputs)

    def _job(
        self, rule: str, settings: dict[str, Any], inputs: dict[str, str], outputs: dict[str, str], **more: Any
    ) -> Job:
        return Job(rule, (), settings, outputs, self._layout.record(rule), inputs, **more)


def _described(name: str, source: Config) -> dict[str, Any]:
    """The fields of `report.names.DatasetLabel`."""
    labels = {"label": source.get("label", name), "kind": source["kind"], "unit": source["unit"]}
    return {"name": name, **labels, "paper_column": source.get("paper_column")}


def _pick(files: Mapping[str, str], *roles: str) -> dict[str, str]:
    return {role: files[role] for role in roles}
