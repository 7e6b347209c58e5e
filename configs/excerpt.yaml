# The paper's full protocol on two real excerpts, which are cut from the published files.
# With `--config excerpts=FOLDER`, the `ready_cut` files in that folder are read instead.
study: excerpt
datasets: [bay-94, la-29]
