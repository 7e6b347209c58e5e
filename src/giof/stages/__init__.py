"""One module for each rule of the workflow. Its `run(job)` reads the inputs and writes the outputs."""
