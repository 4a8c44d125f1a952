"""Routes, by what they are about. Each checks its input and passes it on."""
