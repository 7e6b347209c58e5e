"""Where a study's files lie, relative to the working directory."""

from dataclasses import dataclass

TABLE_FORMATS = ("csv", "md", "tex")
FIGURE_FORMATS = ("pdf", "png")


@dataclass(frozen=True)
class Layout:
    """The methods take Snakemake's wildcards, such as "{dataset}", as well as values."""

    study: str

    @property
    def results(self) -> str:
        return f"results/{self.study}"

    @property
    def figures(self) -> str:
        return f"figures/{self.study}"

    @property
    def runs(self) -> str:
        return f"{self.results}/runs"

    @property
    def work(self) -> str:
        """Logs and other files that can be deleted whenever no workflow runs."""
        return f"work/{self.study}"

    def log(self, *name: str) -> str:
        return f"{self.work}/logs/{'/'.join(name)}.log"

    def record(self, rule: str) -> str:
        return f"{self.results}/records/{rule}.json"

    def frames(self, folder: str, *names: str) -> dict[str, str]:
        return {name: f"{folder}/{name}.parquet" for name in names}

    def tables(self, *names: str) -> dict[str, str]:
        return {f"{name}.{kind}": f"{self.results}/tables/{name}.{kind}" for name in names for kind in TABLE_FORMATS}

    def pictures(self, *names: str) -> dict[str, str]:
        return {f"{name}.{kind}": f"{self.figures}/{name}.{kind}" for name in names for kind in FIGURE_FORMATS}
