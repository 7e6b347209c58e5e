"""From a config to the jobs of a study, and which of them are current. Quick to import."""
