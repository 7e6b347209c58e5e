data: excerpt
gcn: 2.606
giof: 2.477
trees: 2.272
anchored: 2.247
lookup: 2.708
