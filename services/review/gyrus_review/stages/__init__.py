"""The stages of the funnel. Each does one batch of its work, and says whether it found any."""
