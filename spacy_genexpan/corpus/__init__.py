"""Stream a corpus through a pipeline, in one process or on Ray, and resume after a kill."""
