data: excerpt
gcn: 2.307
giof: 2.243
trees: 1.911
anchored: 1.917
lookup: 2.214
