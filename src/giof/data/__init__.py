"""This package reads tables of readings, locations and distances, and downloads files. It has no models or torch.

Readings pass through these modules, in this order:

- `files` opens any format as a `table.Table`, with the help of `text`, `xlsx` and `hdf`;
- `columns` finds what each column is for, and `parts` reads them, with `times`, `numbers`, `ids` and `conditions`;
- `grid` and `timeline` give each row its place in time;
- `readings` puts the files together, with `joining` for readings that share a place.

`sensors` reads locations and road distances from the same formats.
"""
