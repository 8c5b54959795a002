"""Both ends of the Go Text Protocol: engine processes, players, analysers and the front."""
