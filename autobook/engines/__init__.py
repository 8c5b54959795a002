"""Both ends of the Go Text Protocol: engine processes, players and analysers."""
