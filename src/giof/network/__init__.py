"""A sensor network as a graph: its geometry channels, distances along its roads, and a simulator."""
