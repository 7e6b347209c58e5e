data: excerpt
gcn: 4.006
giof: 3.911
trees: 3.564
anchored: 3.494
lookup: 4.072
