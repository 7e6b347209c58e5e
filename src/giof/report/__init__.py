"""Tables, figures and claims, from tidy Parquet alone. Imports no torch."""
