data: excerpt
gcn: 3.847
giof: 3.771
trees: 3.633
anchored: 3.56
lookup: 3.93
